//! Short names for functions, which still tell them apart.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::abbreviate::abbreviate;

/// Before what tells two labels apart.
const WIDTH: usize = 64;
const HINT_WIDTH: usize = 36;

#[derive(Default)]
pub struct Labels(HashMap<String, String>);

impl Labels {
    pub fn of<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for name in names.map(String::as_str).collect::<BTreeSet<_>>() {
            alike.entry(abbreviate(name, WIDTH)).or_default().push(name);
        }
        let mut labels = HashMap::new();
        for (short, names) in alike {
            let hinted = names.iter().zip(hints(&names)).map(|(&name, hint)| match hint {
                _ if name == short => (name.to_owned(), short.clone()),
                Some(hint) => (name.to_owned(), format!("{short} [{hint}]")),
                None => (name.to_owned(), short.clone()),
            });
            labels.extend(hinted);
        }
        Self(labels)
    }

    pub fn get(&self, name: &str) -> String {
        self.0.get(name).cloned().unwrap_or_else(|| abbreviate(name, WIDTH))
    }

    /// `message`, with labels for the names that it has in quotes. A name may have quotes of its own.
    pub fn shorten(&self, message: &str) -> String {
        let (mut short, mut rest) = (String::new(), message);
        while let Some((before, quoted)) = rest.split_once('\'') {
            let known =
                quoted.rmatch_indices('\'').find_map(|(end, _)| Some((end, self.0.get(&quoted[..end])?)));
            let (end, label) = known.map_or((0, ""), |(end, label)| (end, label));
            short.extend([before, "'", label]);
            rest = &quoted[end..];
        }
        short + rest
    }
}

/// For each of several names, the word in it that the fewest others have, and a number if that is not enough.
fn hints(names: &[&str]) -> Vec<Option<String>> {
    if names.len() == 1 {
        return vec![None];
    }
    let mut holders = HashMap::<&str, usize>::new();
    for word in names.iter().flat_map(|name| words(name).collect::<BTreeSet<_>>()) {
        *holders.entry(word).or_default() += 1;
    }
    let rarest = |name| {
        words(name)
            .filter(|word| holders[word] < names.len())
            .min_by_key(|word| (holders[word], word.starts_with(char::is_numeric)))
    };
    let chosen: Vec<_> =
        names.iter().map(|name| rarest(name).map(|word| abbreviate(word, HINT_WIDTH))).collect();
    let (mut totals, mut numbers) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    chosen.iter().for_each(|word| *totals.entry(word).or_default() += 1);
    let numbered = chosen.iter().map(|word| {
        let number = *numbers.entry(word).and_modify(|number| *number += 1).or_insert(1);
        match word {
            _ if totals[word] == 1 => word.clone(),
            Some(word) => Some(format!("{word} #{number}")),
            None => Some(format!("#{number}")),
        }
    });
    numbered.collect()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter))
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::Labels;

    fn instance(arguments: &str) -> String {
        format!("start<{}, {arguments}>()", "x".repeat(70))
    }

    #[test]
    fn names_that_abbreviate_alike_get_different_labels() {
        let names = ["read", "write", "a, b", "b, a"].map(instance);
        let labels = Labels::of(names.iter());
        let expected = ["read", "write", "a", "b"].map(|hint| format!("start<...>() [{hint}]"));
        assert_eq!(names.each_ref().map(|name| labels.get(name)), expected);
        let names = ["a", "a, a"].map(instance);
        let labels = Labels::of(names.iter());
        assert_ne!(labels.get(&names[0]), labels.get(&names[1]));
    }

    #[test]
    fn a_message_gets_labels_for_its_names() {
        let names = [instance("f()::'lambda'()"), "main".into()];
        let message = format!("'{}' allocates in 'main': it's 'so'", names[0]);
        assert_eq!(
            Labels::of(names.iter()).shorten(&message),
            "'start<...>()' allocates in 'main': it's 'so'"
        );
    }
}
