//! The changes that make a mutant.

use super::text::{Argument, Body, Line, word};
use fastrand::Rng;

/// Changes a function and says how, or finds nothing to change.
type Edit = fn(&mut Body, &mut Rng) -> Option<String>;

/// Each with how often it is chosen.
const EDITS: [(Edit, usize); 9] = [
    (drop_line, 3),
    (repeat_line, 3),
    (move_line, 6),
    (change_operand, 5),
    (insert_intrinsic, 5),
    (redirect_edge, 4),
    (end_block_early, 1),
    (change_call, 1),
    (add_attribute, 1),
];

/// The result type of each intrinsic that may be inserted, its name, and its parameters.
const INTRINSICS: [(&str, &str, &[&str]); 26] = [
    ("token", "id", &["i32", "ptr", "ptr", "ptr"]),
    ("i1", "alloc", &["token"]),
    ("ptr", "begin", &["token", "ptr"]),
    ("ptr", "free", &["token", "ptr"]),
    ("i64", "size.i64", &[]),
    ("i64", "align.i64", &[]),
    ("ptr", "frame", &[]),
    ("token", "save", &["ptr"]),
    ("i8", "suspend", &["token", "i1"]),
    ("void", "end", &["ptr", "i1", "token"]),
    ("i1", "is_in_ramp", &[]),
    ("void", "resume", &["ptr"]),
    ("void", "destroy", &["ptr"]),
    ("i1", "done", &["ptr"]),
    ("ptr", "promise", &["ptr", "i32", "i1"]),
    ("ptr", "noop", &[]),
    ("ptr", "subfn.addr", &["ptr", "i8"]),
    ("ptr", "async.resume", &[]),
    ("void", "async.size.replace", &["ptr", "ptr"]),
    ("ptr", "prepare.retcon", &["ptr"]),
    ("token", "alloca.alloc.i64", &["i64", "i32"]),
    ("ptr", "alloca.get", &["token"]),
    ("void", "alloca.free", &["token"]),
    ("void", "await.suspend.void", &["ptr", "ptr", "ptr"]),
    ("void", "await.suspend.handle", &["ptr", "ptr", "ptr"]),
    ("token (...)", "end.results", &[]),
];

/// Makes one change and says which, unless several tries find nothing to change.
pub fn apply(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let edits: Vec<Edit> =
        EDITS.iter().flat_map(|&(edit, weight)| std::iter::repeat_n(edit, weight)).collect();
    (0..edits.len()).find_map(|_| edits[rng.usize(..edits.len())](body, rng))
}

/// An instruction that `is_wanted` accepts, and most often a coroutine intrinsic.
fn choose_line(body: &Body, rng: &mut Rng, is_wanted: fn(&Line) -> bool) -> Option<usize> {
    let takes_any = rng.usize(..5) == 0;
    rng.choice(body.positions(|line| is_wanted(line) && (takes_any || line.calls_intrinsic())))
}

/// A place for an instruction, often close to `near`, where its operands and users are likely to allow it.
fn choose_place(body: &Body, rng: &mut Rng, near: usize) -> Option<usize> {
    let reach = [2, 8, usize::MAX][rng.usize(..3)];
    let mut places = body.positions(Line::has_room_before);
    places.retain(|place| place.abs_diff(near) <= reach);
    rng.choice(places)
}

/// A constant of type `ty`, or a value of that type that is named before `position`.
fn choose_value(body: &Body, rng: &mut Rng, ty: &str, position: usize) -> String {
    let earlier = &body.lines[..position];
    let results = earlier.iter().filter(|line| line.result_type() == Some(ty)).filter_map(Line::result);
    let header = Line(body.header.clone());
    let arguments = earlier.iter().chain([&header]).flat_map(Line::arguments);
    let named: Vec<_> = results
        .chain(arguments.filter(|argument| argument.ty == ty).map(|argument| argument.value))
        .collect();
    let constants: &[&str] = match ty {
        "token" => &["none"],
        "ptr" => &["null", "null", "poison"],
        "i1" => &["true", "false"],
        "i8" | "i32" | "i64" => &["0", "1", "2", "3", "8", "64", "-1", "poison"],
        _ => &["poison", "zeroinitializer"],
    };
    let choices = if named.is_empty() || rng.bool() { constants } else { &named };
    choices[rng.usize(..choices.len())].to_owned()
}

fn fresh_name(rng: &mut Rng) -> String {
    format!("%mutant.{}", rng.u32(..))
}

fn drop_line(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let position = choose_line(body, rng, Line::is_movable)?;
    let line = body.lines.remove(position);
    if let Some(result) = line.result() {
        let replacement =
            line.result_type().map_or("poison".into(), |ty| choose_value(body, rng, ty, position));
        body.rename(result, &replacement);
    }
    Some(format!("drop{}", line.0))
}

fn repeat_line(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let position = choose_line(body, rng, Line::is_movable)?;
    let (line, place) = (&body.lines[position], choose_place(body, rng, position)?);
    let copy = match line.result() {
        Some(result) => line.0.replacen(&format!("{result} = "), &format!("{} = ", fresh_name(rng)), 1),
        None => line.0.clone(),
    };
    body.lines.insert(place, Line(copy.clone()));
    Some(format!("repeat{copy}"))
}

fn move_line(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let position = choose_line(body, rng, Line::is_movable)?;
    let place =
        choose_place(body, rng, position).filter(|&place| place != position && place != position + 1)?;
    let line = body.lines.remove(position);
    body.lines.insert(place - usize::from(place > position), line.clone());
    Some(format!("move{}", line.0))
}

fn change_operand(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let position = choose_line(body, rng, Line::has_room_before)?;
    let line = body.lines[position].clone();
    let Argument { ty, value, at } = rng.choice(line.arguments())?;
    let replacement = Some(choose_value(body, rng, ty, position)).filter(|new| new != value)?;
    body.lines[position].0.replace_range(at..at + value.len(), &replacement);
    Some(format!("put {replacement} for {value} in{}", line.0))
}

fn insert_intrinsic(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let near = choose_line(body, rng, Line::has_room_before)?;
    let place = choose_place(body, rng, near)?;
    let (ty, name, parameters) = rng.choice(INTRINSICS)?;
    let arguments: Vec<_> =
        parameters.iter().map(|ty| format!("{ty} {}", choose_value(body, rng, ty, place))).collect();
    let result = if ty == "void" { String::new() } else { format!("{} = ", fresh_name(rng)) };
    let call = format!("  {result}call {ty} @llvm.coro.{name}({})", arguments.join(", "));
    body.lines.insert(place, Line(call.clone()));
    // Or else the optimiser would drop most of them unseen.
    if ["ptr", "i1", "i8", "i64"].contains(&ty) && rng.bool() {
        let keep = format!("  store volatile {ty} {}, ptr inttoptr (i64 64 to ptr)", word(&result));
        let later = choose_place(body, rng, place).unwrap_or(0).max(place + 1);
        body.lines.insert(later, Line(keep));
    }
    Some(format!("insert{call}"))
}

fn redirect_edge(body: &mut Body, rng: &mut Rng) -> Option<String> {
    const LABEL: &str = "label %";
    let target =
        rng.choice(body.lines.iter().filter_map(Line::label).skip(1).collect::<Vec<_>>())?.to_owned();
    let position = rng.choice(body.positions(|line| line.0.contains(LABEL)))?;
    let Line(text) = &mut body.lines[position];
    let edge = rng.choice(text.match_indices(LABEL).map(|(start, _)| start).collect::<Vec<_>>())?;
    let sigil = edge + LABEL.len() - 1;
    let old = word(&text[sigil..]).to_owned();
    text.replace_range(sigil + 1..sigil + old.len(), &target);
    Some(format!("jump to %{target} instead of {old}"))
}

/// What follows stays, in a block that nothing reaches.
fn end_block_early(body: &mut Body, rng: &mut Rng) -> Option<String> {
    let near = choose_line(body, rng, Line::has_room_before)?;
    let place = choose_place(body, rng, near)?;
    let returns = body.lines.iter().map(|line| line.0.as_str()).filter(|text| text.starts_with("  ret "));
    let ending = rng.choice(returns.chain(["  unreachable"]).collect::<Vec<_>>())?.to_owned();
    let description = format!("put{ending} before{}", body.lines[place].0);
    body.lines.splice(place..place, [Line(ending), Line(format!("{}:", &fresh_name(rng)[1..]))]);
    Some(description)
}

/// Turns a call into a tail call, or into one of an intrinsic that has the same parameters.
fn change_call(body: &mut Body, rng: &mut Rng) -> Option<String> {
    const SWAPS: [(&str, &str); 8] = [
        (" call ", " tail call "),
        (" call ", " musttail call "),
        ("coro.resume(", "coro.destroy("),
        ("coro.destroy(", "coro.resume("),
        ("coro.id.retcon(", "coro.id.retcon.once("),
        ("coro.id.retcon.once(", "coro.id.retcon("),
        ("coro.await.suspend.void(", "coro.await.suspend.handle("),
        ("coro.begin(", "coro.free("),
    ];
    let (old, new) = rng.choice(SWAPS)?;
    let position = rng.choice(body.positions(|line| line.0.contains(old)))?;
    let Line(text) = &mut body.lines[position];
    *text = text.replacen(old, new, 1);
    Some(format!("make{text}"))
}

fn add_attribute(body: &mut Body, rng: &mut Rng) -> Option<String> {
    const ATTRIBUTES: [&str; 7] = [
        "presplitcoroutine",
        "coro_only_destroy_when_complete",
        "alwaysinline",
        "noinline optnone",
        "optsize",
        "nounwind",
        "noreturn",
    ];
    let attribute = rng.choice(ATTRIBUTES)?;
    let end = [" #", " personality ", " !dbg ", " {"].iter().find_map(|next| body.header.rfind(next))?;
    body.header.insert_str(end, &format!(" {attribute}"));
    Some(format!("add {attribute}"))
}
