//! Makes a demangled name shorter, by giving up first what says least.

use std::sync::LazyLock;

use regex_lite::Regex;

const ANONYMOUS: &str = "(anonymous namespace)";
/// The kinds of brackets.
const ANGLES: usize = 0;
const PARENTHESES: usize = 1;

/// At most `width` letters of `name`. It loses its result type and constraints, then the scopes of its arguments,
/// then template arguments from the innermost out, then its parameters, and at last its beginning.
pub fn abbreviate(name: &str, width: usize) -> String {
    let fits = |short: &String| short.chars().count() <= width;
    if name.len() <= width {
        return name.to_owned();
    }
    let bare = without_result(&without_constraints(name)).to_owned();
    if fits(&bare) {
        return bare;
    }
    let unscoped = without_inner_scopes(&bare);
    let mut shorter = [usize::MAX, 2, 1, 0].into_iter().map(|depth| hide(&unscoped, ANGLES, depth));
    shorter.find(fits).unwrap_or_else(|| {
        let short = hide(&hide(&unscoped, ANGLES, 0), PARENTHESES, 0);
        let shortest = without_lambda_operators(&short);
        [short, shortest.clone()].into_iter().find(fits).unwrap_or_else(|| ending(&shortest, width))
    })
}

/// What stays of a function's name if its signature changes.
pub fn stem(name: &str) -> String {
    let bare = without_constraints(name);
    let bare = without_result(&bare);
    let parameters = outermost(bare).filter(|&(_, letter)| letter == '(').last();
    bare[..parameters.map_or(bare.len(), |(index, _)| index)].to_owned()
}

/// The last word of a function's stem, as in `read` for `net::Socket::read<char>(char*)`.
pub fn base_name(name: &str) -> String {
    let bare = without_lambda_operators(&hide(&hide(&without_constraints(name), ANGLES, 0), PARENTHESES, 0));
    stem(&bare).rsplit("::").next().unwrap_or_default().replace("<...>", "")
}

/// Each letter, with its index and the number of angle brackets and of parentheses that it is inside.
fn nested(name: &str) -> impl Iterator<Item = (usize, char, [usize; 2])> {
    let mut depths = [0_usize; 2];
    name.char_indices().map(move |(index, letter)| {
        let is_operator = || name[..index].trim_end_matches(['<', '>', '=', '-']).ends_with("operator");
        let (kind, opens) = match letter {
            '<' | '>' if !is_operator() => (ANGLES, letter == '<'),
            '(' | ')' => (PARENTHESES, letter == '('),
            _ => return (index, letter, depths),
        };
        depths[kind] = depths[kind].saturating_sub(usize::from(!opens));
        let outside = depths;
        depths[kind] += usize::from(opens);
        (index, letter, outside)
    })
}

fn outermost(name: &str) -> impl Iterator<Item = (usize, char)> {
    nested(name).filter(|&(_, _, depths)| depths == [0, 0]).map(|(index, letter, _)| (index, letter))
}

/// The clause of a function around a lambda ends where the lambda's name begins.
fn without_constraints(name: &str) -> String {
    let (mut short, mut start) = (String::new(), Some(0));
    for (index, _) in outermost(name) {
        let rest = &name[index..];
        if rest.starts_with(" requires ") {
            short.extend(start.take().map(|start| &name[start..index]));
        } else if rest.starts_with("::'lambda") || rest.starts_with("::$_") {
            start = start.or(Some(index));
        }
    }
    short + start.map_or("", |start| &name[start..])
}

/// The name begins after the last space before its parameters, unless that space is in an operator's name.
fn without_result(name: &str) -> &str {
    let mut start = 0;
    for (index, letter) in outermost(name) {
        let (word, rest) = (&name[start..index], &name[index..]);
        match letter {
            '(' if !rest.starts_with(ANONYMOUS) && word != "decltype" => return &name[start..],
            ' ' if word.ends_with("operator") => return &name[start..],
            ' ' => start = index + 1,
            _ => {}
        }
    }
    // It has no parameters, and so is a type.
    name
}

/// `ns::f(ns::A<ns::B>)` becomes `ns::f(A<B>)`.
fn without_inner_scopes(name: &str) -> String {
    let (name, mut short) = (name.replace(&format!("{ANONYMOUS}::"), ""), String::new());
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    for (_, letter, depths) in nested(&name) {
        short.push(letter);
        if let Some(scope) =
            short.strip_suffix("::").filter(|scope| depths != [0, 0] && scope.ends_with(is_in_word))
        {
            short.truncate(scope.trim_end_matches(is_in_word).len());
        }
    }
    short
}

/// Hides what is inside more than `most` brackets of one kind.
fn hide(name: &str, kind: usize, most: usize) -> String {
    let (mut short, mut is_hiding) = (String::new(), false);
    for (_, letter, depths) in nested(name) {
        if depths[kind] <= most {
            short.push(letter);
        } else if !is_hiding {
            short.push_str("...");
        }
        is_hiding = depths[kind] > most;
    }
    short
}

/// A lambda has only the one function. The arguments and parameters in `name` must be hidden.
fn without_lambda_operators(name: &str) -> String {
    static OPERATOR: LazyLock<Regex> = LazyLock::new(|| {
        let hidden = r"(?:<\.*>)?\(\.*\)";
        Regex::new(&format!(r"(\$_\d+|'lambda\d*'{hidden})::operator\(\){hidden}(?: const)?"))
            .expect("it is valid")
    });
    OPERATOR.replace_all(name, "$1").into_owned()
}

/// The end of `name`, from the start of a scope if one is near enough.
fn ending(name: &str, width: usize) -> String {
    let room = width.saturating_sub("...".len());
    let cut = name.char_indices().rev().take(room).last().map_or(name.len(), |(index, _)| index);
    let scope = outermost(name).find(|&(index, _)| index >= cut && name[index..].starts_with("::"));
    format!("...{}", &name[scope.map_or(cut, |(index, _)| index)..])
}

#[cfg(test)]
mod tests {
    use super::{abbreviate, base_name, stem};

    #[test]
    fn a_name_loses_first_what_says_least() {
        let name = "Task<int> S<std::pair<long, long>>::operator<(void (*)(int), io::stream&)";
        assert_eq!(abbreviate(name, 80), name);
        assert_eq!(abbreviate(name, 70), "S<std::pair<long, long>>::operator<(void (*)(int), io::stream&)");
        assert_eq!(abbreviate(name, 60), "S<pair<long, long>>::operator<(void (*)(int), stream&)");
        assert_eq!(abbreviate(name, 50), "S<pair<...>>::operator<(void (*)(int), stream&)");
        assert_eq!(abbreviate(name, 45), "S<...>::operator<(void (*)(int), stream&)");
        assert_eq!(abbreviate(name, 25), "S<...>::operator<(...)");
        assert_eq!(abbreviate(name, 20), "...::operator<(...)");
        assert_eq!(abbreviate("counted<policy::atomic> *", 20), "counted<atomic> *");
        assert_eq!(abbreviate("größe_der_dinge()", 10), "...dinge()");
    }

    #[test]
    fn a_lambda_loses_its_constraints_and_those_around_it() {
        let name = "Task void m<int>(int) requires Small<T>::'lambda'(T)::operator()<int>(T) const requires (a || b)";
        assert_eq!(abbreviate(name, 60), "m<int>(int)::'lambda'(T)::operator()<int>(T) const");
        let name = "main::$_0::operator()(Server&) const::'lambda'(Client)::operator()(Client) const";
        assert_eq!(abbreviate(name, 60), "main::$_0::'lambda'(...)");
    }

    #[test]
    fn a_stem_has_no_result_and_no_parameters() {
        assert_eq!(
            stem("decltype(auto) (anonymous namespace)::f<int>(int) const"),
            "(anonymous namespace)::f<int>"
        );
        assert_eq!(stem("S::operator co_await()"), "S::operator co_await");
        assert_eq!(stem("main"), "main");
        assert_eq!(base_name("Task<a::b> net::Socket::read<a::b>(a::b) const"), "read");
    }
}
