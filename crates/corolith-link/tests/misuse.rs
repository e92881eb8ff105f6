//! What `corolith-llvm` does when it is misused. Its documentation has the promises.

use corolith_link as _;
use corolith_llvm::*;
use corolith_lower::pipeline::guard;
use std::panic::{AssertUnwindSafe, catch_unwind};

const MODULE: &str = r#"
@table = global ptr @double

declare void @external(ptr)

define i32 @double(i32 %x) {
  %twice = add i32 %x, %x
  ret i32 %twice
}

define void @unused() {
  ret void
}

define i32 @f(i32 %x, i1 %flag, ptr byval(i64) align 8 %p) noinline {
entry:
  %slot = alloca i32
  store i32 %x, ptr %slot
  %loaded = load i32, ptr %slot
  %dead = add i32 %x, 1
  %call = call i32 @double(i32 %loaded)
  br i1 %flag, label %side, label %join
side:
  br label %join
join:
  %merged = phi i32 [ %call, %entry ], [ 0, %side ]
  ret i32 %merged
orphan:
  unreachable
}
"#;

fn parse(text: &str) -> OwnedModule {
    OwnedModule::parse(text.as_bytes(), "in.ll").unwrap().0
}

fn instruction(function: Function, name: &str) -> Instruction {
    function.instructions().find(|instruction| instruction.name() == name).unwrap()
}

fn block(function: Function, name: &str) -> Block {
    function.blocks().find(|block| block.value().name() == name).unwrap()
}

fn sibling(function: Function, name: &str) -> Function {
    function.module().function(name).unwrap()
}

/// Runs `work` on `@f` of a fresh module.
fn with_function<T>(work: impl FnOnce(Function) -> T) -> T {
    let owner = parse(MODULE);
    work(owner.optimizer().module().function("f").unwrap())
}

#[track_caller]
fn panics<T>(expected: &str, misuse: impl FnOnce() -> T) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(misuse)) else { panic!("no panic: {expected}") };
    let message = payload.downcast_ref::<String>().map(String::as_str);
    let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap();
    assert!(message.contains(expected), "{message}");
}

#[track_caller]
fn refused<T>(expected: &str, misuse: impl FnOnce(Function) -> T) {
    with_function(|function| panics(expected, || misuse(function)));
}

#[track_caller]
fn refused_in_pass<T: 'static>(expected: &str, misuse: fn(Host, Function) -> T) {
    let pass = Pass::on_module(Hook::ModuleStart, move |host, module| {
        guard(host, None, || {
            misuse(host, module.function("f").unwrap());
            true
        })
    });
    let errors = parse(MODULE).optimizer().run(b'0', vec![pass]);
    assert!(matches!(&errors[..], [error] if error.message.contains(expected)), "{errors:?}");
}

#[test]
fn a_name_outlasts_renaming_and_erasure() {
    for length in [0, 1, 62, 63, 500] {
        with_function(|f| {
            let (dead, text) = (instruction(f, "dead"), "n".repeat(length));
            dead.set_name(&text);
            let (name, bytes, rest) = (dead.name(), dead.name_bytes(), dead.name_after("n"));
            dead.set_name("o".repeat(length));
            dead.erase();
            assert_eq!((&*name, &*bytes), (&*text, text.as_bytes()));
            assert_eq!(rest.as_deref(), text.as_bytes().get(1..));
        });
    }
}

#[test]
fn names_are_compared_in_place() {
    with_function(|f| {
        let slot = instruction(f, "slot");
        assert!(slot.name_starts_with("sl") && !slot.name_starts_with("slots"));
        assert!(slot.name_is_among(&["s", "slot"]) && !slot.name_is_among(&["s", "slots"]));
    });
}

#[test]
fn an_instruction_of_the_wrong_kind_is_refused() {
    refused("has no alignment", |f| instruction(f, "dead").alignment());
    refused("has no alignment", |f| instruction(f, "dead").set_alignment(4));
    refused("3 is no alignment", |f| instruction(f, "slot").set_alignment(3));
    refused("no such operand", |f| Use { user: instruction(f, "merged"), index: 2 }.block());
    refused("stand-in of another kind", |f| instruction(f, "dead").stand_in_for(instruction(f, "call")));
    refused("!dbg is no list", |f| instruction(f, "dead").set_tagged("dbg", true));
    refused("lists constants", |f| instruction(f, "dead").set_annotation("note", &[f.parameter(0)]));
    refused("after a terminator", |f| Builder::after(f.entry().terminator()));
    refused("not a promotable alloca", |f| f.promote(&[instruction(f, "dead")]));
    refused("of another function", |f| sibling(f, "double").promote(&[instruction(f, "slot")]));
    refused("several predecessors", |f| block(f, "join").fold_phis());
    refused("has no body", |f| Dominators::of(sibling(f, "external")));
}

#[test]
fn a_value_of_the_wrong_type_is_refused() {
    refused("another type", |f| instruction(f, "call").replace_uses_with(f.parameter(1)));
    refused("replace itself", |f| f.parameter(0).replace_uses_with(f.parameter(0)));
    refused("only use constants", |f| sibling(f, "double").replace_uses_with(f.parameter(2)));
    refused("another type", |f| instruction(f, "merged").add_incoming(f.parameter(1), f.entry()));
    refused("another type", |f| SsaUpdater::new(f.result_type()).define(f.entry(), f.parameter(1)));
    refused("callee is a pointer", |f| f.calls()[0].set_callee(f.parameter(0)));
    refused("another signature", |f| f.calls()[0].set_callee(*f));
    refused("prefix is a constant", |f| f.set_prefix(f.parameter(0)));
    refused("sized constant", |f| f.module().add_constant("c", &[f.parameter(0)]));
}

#[test]
fn a_type_of_the_wrong_kind_is_refused() {
    refused("not a function type", |f| f.result_type().is_variadic());
    refused("not a function type", |f| f.module().add_function("g", f.result_type()));
    refused("no null value", |f| f.module().void().null());
    refused("has no size", |f| f.module().alignment(f.signature()));
    refused("no such integer", |f| f.module().integer(0));
    refused("no such array", |f| f.module().void().array(1));
    refused("no such vector", |f| f.result_type().vector(0));
    refused("no such function", |f| f.result_type().function(&[f.module().void()]));
    refused("integer constant", |f| f.module().pointer().at_address(f.parameter(0)));
    refused("overloaded types", |f| f.module().intrinsic("llvm.memcpy", &[f.module().pointer()]));
}

#[test]
fn a_builder_refuses_wrong_operands() {
    with_function(|f| {
        let builder = Builder::at_entry(f);
        let [number, flag, pointer] = [0, 1, 2].map(|index| f.parameter(index));
        panics("address is a pointer", || builder.load(number.ty(), number));
        panics("has no size", || builder.load(f.module().void(), pointer));
        panics("has no size", || builder.store(f.entry().value(), pointer));
        panics("no such member", || builder.insert(number.ty().array(2).poison(), number, 2));
        panics("of one type", || builder.add(number, flag));
        panics("of one type", || builder.compare(Predicate::Equal, number, pointer));
        panics("only integers", || builder.resize(pointer, number.ty()));
        panics("two types", || builder.select(flag, number, pointer));
        panics("is an i1", || builder.branch(number, f.entry(), f.entry()));
        panics("number of arguments", || builder.call(f, &[number]));
    });
}

#[test]
fn an_attribute_of_the_wrong_kind_is_refused() {
    with_function(|f| {
        let attributes = f.parameter_attributes(2);
        panics("byval holds no number", || attributes.number("byval"));
        panics("align holds no type", || attributes.ty("align"));
        panics("align holds no text", || attributes.text("align"));
        panics("sret needs a value", || attributes.add("sret"));
        panics("nonnull holds no number", || attributes.set_number("nonnull", 1));
        panics("0 is no alignment", || attributes.set_number("align", 0));
        assert_eq!(attributes.number("align"), Some(8));
        assert!(attributes.ty("byval") == Some(f.module().integer(64)));
    });
}

#[test]
fn a_record_of_the_wrong_kind_is_refused() {
    let owner = parse(
        r#"
define void @f(ptr %p) !dbg !3 {
    #dbg_label(!4, !6)
    #dbg_value(ptr %p, !5, !DIExpression(), !6)
  ret void
}
declare !dbg !8 void @declared()

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "in.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILabel(scope: !3, name: "here", file: !1, line: 1)
!5 = !DILocalVariable(name: "p", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DISubroutineType(types: !{null})
!8 = !DISubprogram(name: "declared", file: !1, type: !7, spFlags: DISPFlagOptimized)
"#,
    );
    let f = owner.optimizer().module().function("f").unwrap();
    let [label, value] = f.entry().terminator().records()[..] else { panic!("two records") };
    panics("of a label", || label.kill());
    panics("of a label", || value.says_the_same(label));
    panics("no such operand", || value.set_operand(1, f.parameter(0), 0));
    assert!(f.describes_variables() && !sibling(f, "declared").describes_variables());
}

#[test]
fn a_host_refuses_what_it_cannot_do() {
    refused_in_pass("still used", |host, f| host.erase(sibling(f, "double")));
    refused_in_pass("has no body", |host, f| host.run(sibling(f, "external"), "dce"));
    refused_in_pass("no pipeline", |host, f| host.run(f, "nonsense"));
    refused_in_pass("no simplification", |host, f| host.simplify(f));
}

#[cfg(debug_assertions)]
mod in_a_debug_build {
    use super::*;
    use std::cell::Cell;
    use std::rc::Rc;

    /// `erase` must erase the instruction of this name.
    #[track_caller]
    fn is_caught<T>(name: &str, erase: impl FnOnce(Instruction) -> T) {
        with_function(|f| {
            let stale = instruction(f, name);
            erase(stale);
            panics("use of an erased instruction", || stale.opcode());
        });
    }

    #[test]
    fn an_erased_instruction_is_caught() {
        is_caught("dead", Instruction::erase);
        is_caught("call", |call| call.as_call().unwrap().with_bundle("tag"));
        is_caught("call", |call| call.as_call().unwrap().inline());
        is_caught("loaded", |load| load.function().promote(&[instruction(load.function(), "slot")]));
        refused_in_pass("use of an erased instruction", |host, f| {
            let dead = instruction(f, "dead");
            host.run(f, "dce");
            dead.ty()
        });
    }

    #[test]
    fn an_erased_argument_of_a_method_is_caught() {
        with_function(|f| {
            let dead = instruction(f, "dead");
            dead.erase();
            panics("erased instruction", || instruction(f, "call").set_operand(0, *dead));
            panics("erased instruction", || Builder::at_entry(f).call(sibling(f, "double"), &[*dead]));
        });
    }

    #[test]
    fn an_erased_block_or_function_is_caught() {
        with_function(|f| {
            let orphan = block(f, "orphan");
            f.remove_unreachable_blocks();
            panics("use of an erased block", || orphan.terminator());
        });
        refused_in_pass("use of an erased function", |host, f| {
            let unused = sibling(f, "unused");
            host.erase(unused);
            unused.is_declaration()
        });
    }

    #[test]
    fn a_new_value_at_the_same_address_does_not_revive_a_handle() {
        with_function(|f| {
            let (builder, mut erased) = (Builder::at_entry(f), Vec::new());
            let (stale, new) = loop {
                let new = builder.variable(f.result_type());
                if let Some(&stale) = erased.iter().find(|&&stale| stale == new) {
                    break (stale, new);
                }
                assert!(erased.len() < 1000, "the allocator reuses no address");
                new.erase();
                erased.push(new);
            };
            panics("use of an erased instruction", || stale.opcode());
            assert_eq!(new.opcode(), Opcode::Alloca);
        });
    }

    #[test]
    fn what_a_utility_holds_is_checked() {
        with_function(|f| {
            let (dead, call) = (instruction(f, "dead"), instruction(f, "call"));
            let (before_dead, before_call) = (Builder::before(dead), Builder::before(call));
            let updater = SsaUpdater::new(dead.ty());
            updater.define(f.entry(), *dead);
            dead.erase();
            panics("erased instruction", || before_dead.unreachable());
            panics("erased instruction", || updater.on_entry(block(f, "side")));
            call.split_before();
            panics("left its block", || before_call.unreachable());
        });
    }

    #[test]
    fn a_handle_that_outlives_its_owner_is_caught() {
        let (f, module) = with_function(|f| (f, f.module()));
        panics("value whose pass or owner has ended", || f.name());
        panics("module whose pass or owner has ended", || module.functions());
        // Another module's scope does not cover it.
        with_function(|_| panics("value whose pass or owner has ended", || f.name()));
    }

    #[test]
    fn a_host_that_outlives_its_pass_is_caught() {
        let (owner, kept) = (parse(MODULE), Rc::new(Cell::new(None)));
        let keeper = Rc::clone(&kept);
        let pass = Pass::on_module(Hook::ModuleStart, move |host, _| keeper.replace(Some(host)).is_some());
        owner.optimizer().run(b'0', vec![pass]);
        panics("host whose pass has ended", || kept.get().unwrap().speed_level());
    }

    #[test]
    fn modules_and_threads_do_not_disturb_each_other() {
        let work = || {
            with_function(|outer| {
                for _ in 0..50 {
                    is_caught("dead", Instruction::erase);
                    assert_eq!(outer.name(), "f");
                }
            })
        };
        std::thread::scope(|threads| (0..3).for_each(|_| _ = threads.spawn(work)));
    }

    #[test]
    fn the_costly_checks_are_made() {
        refused("another type", |f| instruction(f, "dead").set_operand(0, f.parameter(1)));
        refused("another type", |f| instruction(f, "dead").fold(&[f.module().boolean(true); 2]));
        refused("another type", |f| Builder::at_entry(f).call(sibling(f, "double"), &[f.parameter(1)]));
        refused("listed twice", |f| f.promote(&[instruction(f, "slot"); 2]));
        refused("listed twice", |f| f.delete_blocks(&[block(f, "orphan"); 2]));
        refused("jumps to a deleted", |f| f.delete_blocks(&[block(f, "side")]));
        refused("names a deleted", |f| f.delete_blocks(&[f.entry()]));
        refused("lacks the edge", |f| block(f, "join").forget_edge_from(block(f, "orphan")));
        refused("of another function", |f| {
            Dominators::of(f).dominates(instruction(f, "dead"), sibling(f, "double").entry().terminator())
        });
        refused("no terminator", |f| {
            f.append_block("");
            f.remove_unreachable_blocks();
        });
    }
}
