//! The pass `corolith-show`: prints what the analyses find, as lines `ANALYSIS @FUNCTION: FINDING` on standard
//! error. It changes nothing. The files in `tests/analyses` are checked against it.

use super::read::seclusion::{self, Seclusion};
use crate::Set;
use crate::analysis::budget::{Budget, OutOfBudget};
use crate::analysis::circle::Circle;
use crate::analysis::constants::{self, Premise, Premises};
use crate::analysis::effects::{Contained, Reliance, is_quiet};
use crate::analysis::footprint::{Access, Fact, Loss, Offset, Surveyor};
use crate::analysis::frames::{Known, Site};
use crate::analysis::{code_size, heat, lifetime, paths, pointers, sleeps, stack, stored};
use crate::context::Context;
use crate::ir::intrinsic::{Calls, UNSPLIT, is_await};
use crate::ir::marker::Marker;
use corolith_llvm::{Block, Call, Function, Instruction, Module, Opcode, Use, Value};
use corolith_place::Refusal;
use std::io::{Write, stderr};

type Findings = Vec<String>;
type Analysis = fn(Context, Function) -> Findings;

const ANALYSES: [(&str, Analysis); 14] = [
    ("circle", of_circles),
    ("code_size", |_, function| vec![format!("weighs {}", code_size::weight(function))]),
    ("constants", of_constants),
    ("effects", of_effects),
    ("footprint", of_footprints),
    ("frames", of_frames),
    ("heat", |cx, function| vec![whether(heat::is_repeated(cx, function), "repeated")]),
    ("lifetime", of_lifetimes),
    ("paths", of_paths),
    ("pointers", of_pointers),
    ("seclusion", of_seclusions),
    ("sleeps", of_sleeps),
    ("stack", of_stack),
    ("stored", of_stored),
];

pub fn module(cx: Context, module: Module) -> bool {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        for (analysis, find) in ANALYSES {
            for finding in find(cx, function) {
                // A closed pipe is no reason to fail.
                _ = writeln!(stderr(), "{analysis} @{}: {finding}", function.name());
            }
        }
    }
    false
}

fn of_circles(_: Context, function: Function) -> Findings {
    let mut findings = about_each_local(function, |budget, local| {
        let Some(footprint) = Circle::footprint(budget, local)? else { return Ok(vec!["escapes".into()]) };
        let accesses = footprint.accesses.iter().map(|it| access(function, it));
        let mut findings: Findings = accesses.chain(reliance(&footprint.reliance)).collect();
        findings.sort();
        findings.insert(0, "does not escape".into());
        Ok(findings)
    });
    for wait in function.calls().into_iter().filter(|&call| is_await(*call)) {
        let confined = local_behind(wait.operand(0))
            .and_then(|(awaiter, _)| Circle::confined(&mut Budget::of(function), wait, awaiter));
        let locals = confined.into_iter().flat_map(|(locals, _)| locals).map(|local| name(*local));
        findings.push(format!("the await in {} confines {}", label(wait.block()), list(locals)));
    }
    findings
}

struct NoPremises;

impl Premises for NoPremises {
    fn about(&mut self, _: Instruction) -> Premise {
        Premise::None
    }
}

fn of_constants(_: Context, function: Function) -> Findings {
    let find = |instruction: Instruction| {
        let block = instruction.block();
        if instruction.is_terminator() && instruction.condition().is_some() {
            let targets = constants::successors(&mut NoPremises, block);
            return Some(format!("{} goes to {}", label(block), labels(function, targets)));
        }
        let constant = constants::constant(&mut NoPremises, *instruction, block)?;
        Some(format!("{} is {}", name(*instruction), name(constant)))
    };
    function.instructions().filter_map(find).collect()
}

fn of_effects(_: Context, function: Function) -> Findings {
    let of_note = |&instruction: &Instruction| instruction.opcode().is_call() || !is_quiet(instruction);
    let quiet = |instruction: Instruction| {
        format!("{} is {}", name(*instruction), whether(is_quiet(instruction), "quiet"))
    };
    let mut findings: Findings = function.instructions().filter(of_note).map(quiet).collect();
    let contained = Contained::of(function.instructions());
    findings.push(whether(contained.is_some(), "contained"));
    findings.extend(contained.and_then(|contained| reliance(&contained.reliance())));
    findings
}

fn of_footprints(_: Context, function: Function) -> Findings {
    let is_object = |object: &Instruction| object.is_static_alloca() || Known::at(**object).is_some();
    about_each(function.instructions().filter(is_object).map(Instruction::value), |object| {
        let footprint = match Surveyor::new(function).footprint(object.as_instruction().expect("an object")) {
            Ok(footprint) => footprint,
            Err(Loss::Escapes(place)) => return vec![format!("escapes at {}", name(*place))],
            Err(Loss::OutOfBudget) => return vec!["is beyond the budget".into()],
        };
        let is = |(value, constant)| format!("makes {} {}", name(value), name(constant));
        let mut findings: Findings = (footprint.accesses.iter().map(|it| access(function, it)))
            .chain(footprint.fields.iter().map(|(at, held)| format!("holds {} in field {at}", fact(held))))
            .chain(footprint.constants().map(is))
            .chain(footprint.destroys.iter().map(|end| format!("is destroyed by {}", name(end.value()))))
            .chain(reliance(&footprint.reliance))
            .collect();
        // The order in which they are found is no part of the result.
        findings.sort();
        findings.insert(0, format!("does not escape, and is {}", whether(footprint.is_lent, "lent")));
        findings
    })
}

fn access(function: Function, access: &Access) -> String {
    let Access { instruction, ref bytes, reads, writes, is_of_field } = *access;
    let is_open = bytes.end == Offset::ANY.bytes(None).0.end;
    let start = if bytes.start == Offset::ANY.start() { String::new() } else { bytes.start.to_string() };
    let end = if is_open { String::new() } else { bytes.end.to_string() };
    let callee = Some(instruction.function()).filter(|&callee| callee != function);
    format!(
        "has {} {start}..{end} {} by {}{}",
        if is_of_field { "field" } else { "bytes" },
        those([(reads, "read"), (writes, "written")]).unwrap_or("untouched".into()),
        name(*instruction),
        callee.map(|callee| format!(" of @{}", callee.name())).unwrap_or_default()
    )
}

fn fact(fact: &Fact) -> String {
    let offsets = fact.offsets.iter().map(|&offset| match offset {
        Offset::At(at) => format!("its own address + {at}"),
        _ if offset == Offset::ANY => "any of its own addresses".into(),
        Offset::From(start) => format!("its own address + {start} or more"),
    });
    let others = fact.constant.map(name).into_iter().chain(fact.other.then(|| "something else".into()));
    offsets.chain(others).collect::<Vec<_>>().join(" or ")
}

fn of_frames(_: Context, function: Function) -> Findings {
    let runs = |call: &Call| {
        matches!(Marker::of(call.value()), Some(Marker::Resume | Marker::Destroy | Marker::Transfer))
    };
    let handles: Set<Value> = function.calls().into_iter().filter(runs).map(|call| call.operand(0)).collect();
    about_each(handles, |handle| {
        let describe = |frame: Known| {
            let home = whether(frame.is_embedded(), "embedded");
            format!("is the frame {} of '{}', {home}", name(*frame.origin), frame.symbol())
        };
        vec![Known::behind(handle).map_or("is unknown".into(), describe)]
    })
}

fn of_lifetimes(cx: Context, function: Function) -> Findings {
    about_each(Site::all_in(function).into_iter().map(Site::handle), |handle| {
        let made = handle.as_instruction().expect("a marker");
        let Ok(life) = lifetime::follow(cx, &mut Budget::of(function), (handle, 0), made) else {
            return vec!["is beyond the budget".into()];
        };
        let at = |point| life.events().filter(move |&(place, _)| place == point);
        let events = function.instructions().flat_map(at);
        let events: Set<_> =
            events.map(|(point, event)| format!("meets {event:?} at {}", name(*point))).collect();
        let why = |Refusal::<Instruction> { reason, point }| {
            format!("{reason:?}{}", point.map(|point| format!(" at {}", name(*point))).unwrap_or_default())
        };
        let verdict = match corolith_place::span(made, &life.graph).map(|span| span.abandoned) {
            Ok(None) => format!("always ends, {}", whether(life.ends_promptly().is_some(), "promptly")),
            Ok(Some(refusal)) => format!("may be abandoned: {}", why(refusal)),
            Err(refusal) => format!("is refused: {}", why(refusal)),
        };
        events.into_iter().chain([verdict]).collect()
    })
}

fn of_paths(_: Context, function: Function) -> Findings {
    let mut sets = vec![("usual", paths::usual_blocks(function))];
    if function.attributes().has(UNSPLIT) {
        sets.push(("first call", paths::first_call_blocks(function)));
        sets.push(("late", paths::late_blocks(function)));
        sets.push(("returning", paths::returning_blocks(function)));
    }
    sets.into_iter().map(|(kind, blocks)| format!("{kind}: {}", labels(function, blocks))).collect()
}

fn of_pointers(_: Context, function: Function) -> Findings {
    let roots = function.parameters().filter(|parameter| parameter.ty().is_pointer()).chain(locals(function));
    let mut findings = about_each(roots, |root| {
        let describe = |used| {
            let pointers::Role { reads, writes, derives, captures } = pointers::role(used);
            let role =
                those([(reads, "read"), (writes, "written"), (derives, "passed on"), (captures, "captured")]);
            format!("is {} by {}", role.unwrap_or("left alone".into()), name(*used.user))
        };
        let mut uses: Findings = pointers::all_uses(root).into_iter().map(describe).collect();
        uses.sort();
        uses
    });
    let is_choice = |&value: &Value| value.ty().is_pointer() && pointers::alternatives(value).is_some();
    findings.extend(about_each(
        function.instructions().map(Instruction::value).filter(is_choice),
        |choice| {
            let choices =
                pointers::choices(choice).map(|(base, offset)| format!("{} + {offset}", name(base)));
            vec![format!("may be {}", list(choices))]
        },
    ));
    findings
}

fn of_seclusions(_: Context, function: Function) -> Findings {
    about_each_local(function, |budget, local| {
        let Some(Seclusion { accesses, exits, .. }) = seclusion::read(budget, local)? else {
            return Ok(vec!["stays in memory".into()]);
        };
        let access =
            |(used, offset): (Use, i64)| format!("is secluded at {}, offset {offset}", name(*used.user));
        let exit = |(from, to): (Instruction, Instruction)| {
            format!("is wanted in memory between {} and {}", name(*from), name(*to))
        };
        let mut findings: Findings =
            accesses.into_iter().map(access).chain(exits.into_iter().map(exit)).collect();
        findings.sort();
        Ok(findings)
    })
}

fn of_sleeps(_: Context, function: Function) -> Findings {
    if !function.attributes().has(UNSPLIT) {
        return Vec::new();
    }
    let calls = Calls::of(function);
    let at = list(sleeps::sleeps(&calls).into_iter().map(|suspend| name(*suspend)));
    let parent = if sleeps::may_sleep(&calls) { "may" } else { "need not" };
    vec![format!("sleeps at {at}"), format!("its parent {parent} wait")]
}

fn of_stack(cx: Context, function: Function) -> Findings {
    let (bytes, gained, left) = (stack::bytes(function), stack::gained(function), stack::left(cx, function));
    vec![format!("has {bytes} bytes, has gained {gained}, may gain {left}")]
}

fn of_stored(_: Context, function: Function) -> Findings {
    let find = |load: Instruction| {
        let (local, offset) = local_behind(load.operand(0))?;
        let value = stored::before(&mut Budget::of(function), load, local, offset, load.ty(), |_| false);
        Some(format!("{} is {}", name(*load), value.map_or("unknown".into(), name)))
    };
    function.instructions().filter(|load| load.opcode() == Opcode::Load).filter_map(find).collect()
}

fn locals(function: Function) -> impl Iterator<Item = Value> {
    function.instructions().filter(|local| local.is_static_alloca()).map(Instruction::value)
}

/// The local that `pointer` leads into, and how far.
fn local_behind(pointer: Value) -> Option<(Instruction, i64)> {
    let (base, offset) = pointer.as_instruction()?.module().base_and_offset(pointer);
    Some((base.as_instruction().filter(|local| local.is_static_alloca())?, offset))
}

fn about_each_local(
    function: Function,
    find: impl Fn(&mut Budget, Instruction) -> Result<Findings, OutOfBudget>,
) -> Findings {
    about_each(locals(function), |local| {
        find(&mut Budget::of(function), local.as_instruction().expect("an alloca"))
            .unwrap_or_else(|_| vec!["is beyond the budget".into()])
    })
}

fn about_each(values: impl IntoIterator<Item = Value>, find: impl Fn(Value) -> Findings) -> Findings {
    let about = |value| find(value).into_iter().map(move |finding| format!("{} {finding}", name(value)));
    values.into_iter().flat_map(about).collect()
}

fn reliance(reliance: &Reliance) -> Option<String> {
    let callees = reliance.iter().map(|callee| name(callee.value()));
    (!reliance.is_empty()).then(|| format!("relies on {}", list(callees)))
}

fn whether(holds: bool, property: &str) -> String {
    format!("{}{property}", if holds { "" } else { "not " })
}

fn those<const N: usize>(properties: [(bool, &str); N]) -> Option<String> {
    let holding: Vec<_> = properties.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect();
    (!holding.is_empty()).then(|| holding.join(" and "))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.reduce(|list, item| format!("{list}, {item}")).unwrap_or("none".into())
}

/// In the order of the code.
fn labels(function: Function, blocks: Set<Block>) -> String {
    list(function.blocks().filter(|block| blocks.contains(block)).map(label))
}

/// A block that has no name goes by its position.
fn label(block: Block) -> String {
    match &*block.value().name() {
        "" => format!("block {}", block.function().blocks().take_while(|&other| other != block).count()),
        name => format!("%{name}"),
    }
}

/// As in textual IR. An instruction that has no result goes by what it does, and its block.
fn name(value: Value) -> String {
    if let Some(function) = value.as_function() {
        return format!("@{}", function.name());
    }
    let text = value.to_string();
    let mut words = text.split_whitespace();
    match value.as_instruction() {
        Some(instruction) if value.ty().is_void() => {
            let action = match value.as_call().and_then(Call::called_function) {
                Some(callee) => name(callee.value()),
                None if instruction.opcode() == Opcode::Call => "call".into(),
                None => words.next().unwrap_or_default().into(),
            };
            format!("{action} in {}", label(instruction.block()))
        }
        _ if value.is_argument() => words.last().unwrap_or_default().into(),
        _ => text.split(" = ").next().unwrap_or_default().trim().into(),
    }
}
