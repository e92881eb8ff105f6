//! The API of `corolith-lower`, in a process that links LLVM as a front end does.

use corolith_link as _;
use corolith_llvm::{Function, Hook, Host, OwnedModule, Pass};
use corolith_lower::pipeline::{self, Shared, guard};
use corolith_lower::report::{Abi, Location, Severity, SlotKind};
use corolith_lower::{Failure, Format, Level, Options, Report, lower, lower_module};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::*;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::rc::Rc;

const COUNTER: &str = include_str!("../../../tests/programs/library/counter.ll");
const MALFORMED: &str = include_str!("../../../tests/programs/malformed/two-final-suspends.ll");
const INVALID: &str = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %a\n}\n";

/// A module as a front end holds it.
struct Live {
    context: LLVMContextRef,
    module: LLVMModuleRef,
}

impl Live {
    fn of(text: &str) -> Live {
        // SAFETY: each call gets what the one before it made.
        unsafe {
            let (context, mut module) = (LLVMContextCreate(), null_mut());
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr());
            assert_eq!(
                llvm_sys::ir_reader::LLVMParseIRInContext2(context, buffer, &mut module, null_mut()),
                0
            );
            LLVMDisposeMemoryBuffer(buffer);
            Live { context, module }
        }
    }

    fn lower(&self, machine: Option<LLVMTargetMachineRef>, options: &Options) -> Result<Report, Failure> {
        // SAFETY: the module and the tests' machines are live, and this thread's alone.
        unsafe { lower_module(self.module, machine, options) }
    }

    fn text(&self) -> String {
        // SAFETY: the module is live, and the text is copied before it is freed.
        unsafe {
            let printed = LLVMPrintModuleToString(self.module);
            let text = CStr::from_ptr(printed).to_string_lossy().into_owned();
            LLVMDisposeMessage(printed);
            text
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        // SAFETY: this value owns the context, which owns the module.
        unsafe { LLVMContextDispose(self.context) }
    }
}

#[test]
fn lowers_a_live_module_in_place() {
    for level in Level::ALL {
        let live = Live::of(COUNTER);
        let report = live.lower(None, &Options { level, ..Options::default() }).unwrap();
        let [counter] = &report.coroutines[..] else { panic!("{report:?}") };
        assert_eq!(
            (counter.symbol.as_str(), counter.abi, counter.suspends.len()),
            ("counter", Abi::Switch, 1)
        );
        let text = live.text();
        assert!(
            text.contains(&format!("@malloc(i64 {})", counter.size)) && !text.contains("llvm.coro."),
            "{text}"
        );
    }
}

#[test]
fn keeps_the_index_when_asked_to() {
    let has_index = |keep_index| {
        let report =
            Live::of(COUNTER).lower(None, &Options { level: Level::O2, keep_index, ..Options::default() });
        report.unwrap().coroutines[0].slots.iter().any(|slot| slot.kind == SlotKind::Index)
    };
    assert_eq!([has_index(true), has_index(false)], [true, false]);
}

#[test]
fn uses_the_callers_machine() {
    // The first call makes LLVM's targets known.
    lower(b"", "empty.ll", Format::Text, &Options::default()).unwrap();
    let (triple, mut target) = (c"wasm32-unknown-unknown".as_ptr(), null_mut());
    // SAFETY: each call gets what the one before it made.
    let machine = unsafe {
        assert_eq!(LLVMGetTargetFromTriple(triple, &mut target, null_mut()), 0);
        let options = LLVMCreateTargetMachineOptions();
        let machine = LLVMCreateTargetMachineWithOptions(target, triple, options);
        LLVMDisposeTargetMachineOptions(options);
        machine
    };
    let report = Live::of(COUNTER).lower(Some(machine), &Options::default()).unwrap();
    let promise = report.coroutines[0].slots.iter().find(|slot| slot.kind == SlotKind::Promise);
    assert_eq!(promise.unwrap().offset, 8, "it follows two 32-bit pointers");

    let failure =
        Live::of("target triple = \"x86_64-pc-linux-gnu\"").lower(Some(machine), &Options::default());
    let expected =
        "the module is for x86_64-pc-linux-gnu, but the target machine is for wasm32-unknown-unknown";
    assert_eq!(failure.unwrap_err().to_string(), expected);
    // SAFETY: the machine is still the caller's.
    unsafe { LLVMDisposeTargetMachine(machine) };
}

#[test]
fn bad_modules_get_one_error() {
    for (text, cause) in [
        (INVALID, "invalid IR in function 'f'"),
        (MALFORMED, "cannot lower coroutine 'broken'"),
        ("target triple = \"abacus\"", "abacus"),
    ] {
        let failure = Live::of(text).lower(None, &Options::default()).unwrap_err();
        let [error] = &failure.diagnostics[..] else { panic!("{failure:?}") };
        assert!(error.severity == Severity::Error && error.message.contains(cause), "{failure}");
        assert_eq!(lower(text.as_bytes(), "in.ll", Format::Text, &Options::default()).unwrap_err(), failure);
    }
}

#[test]
fn locates_a_parse_error() {
    let failure = lower(b"\n  nonsense", "a:1.ll", Format::Text, &Options::default()).unwrap_err();
    assert_eq!(failure.diagnostics[0].location, Some(Location { file: "a:1.ll".into(), line: 2, column: 3 }));
    assert!(failure.to_string().starts_with("a:1.ll:2:3: expected top-level entity"), "{failure}");
}

#[test]
fn restores_the_diagnostic_handler() {
    extern "C" fn count(_: LLVMDiagnosticInfoRef, calls: *mut c_void) {
        // SAFETY: it is the test's `calls`, which outlives the context.
        unsafe { &*calls.cast::<Cell<u32>>() }.update(|calls| calls + 1);
    }
    for text in [COUNTER, MALFORMED, INVALID] {
        let calls = Cell::new(0_u32);
        let live = Live::of(text);
        // SAFETY: the context is live, and `count` gets the pointer that it expects.
        unsafe { LLVMContextSetDiagnosticHandler(live.context, Some(count), calls.as_ptr().cast()) };
        assert_eq!(live.lower(None, &Options::default()).is_ok(), text == COUNTER);
        assert_eq!(calls.get(), 0);
        // SAFETY: each call gets live objects. Reading bad bitcode reports to the handler.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(c"bad".as_ptr(), 3, c"".as_ptr());
            llvm_sys::bit_reader::LLVMParseBitcodeInContext2(live.context, buffer, &mut null_mut());
            LLVMDisposeMemoryBuffer(buffer);
        }
        assert_eq!(calls.get(), 1);
    }
}

#[test]
fn threads_keep_to_their_own_options() {
    std::thread::scope(|threads| {
        for (own, other, level) in [("left", "right", Level::O0), ("right", "left", Level::O2)] {
            threads.spawn(move || {
                let options = Options { level, alloca_allocator: own.into(), ..Options::default() };
                for _ in 0..30 {
                    let lowered = lower(COUNTER.as_bytes(), own, Format::Text, &options).unwrap();
                    let text = String::from_utf8(lowered.module).unwrap();
                    assert!(text.contains(&format!("@{own}(")) && !text.contains(other), "{text}");
                    assert_eq!(lowered.report.coroutines.len(), 1);
                }
            });
        }
    });
}

#[test]
fn a_stage_that_panics_is_an_error() {
    fn break_off(host: Host, function: Function) -> bool {
        guard(host, Some(function), || {
            function.blocks().last().unwrap().terminator().erase();
            panic!("half done")
        })
    }
    let faulty: [fn() -> Pass; 2] = [
        || Pass::on_function(Hook::AfterInlining, break_off),
        || {
            Pass::on_module(Hook::ModuleStart, |host, module| {
                break_off(host, module.function("counter").unwrap())
            })
        },
    ];
    let own = || pipeline::passes(&Rc::new(Shared::new(Options::default())));
    for (faulty, level) in faulty.iter().flat_map(|faulty| [(faulty, b'0'), (faulty, b'2')]) {
        for position in 0..own().len() {
            let (module, _) = OwnedModule::parse(COUNTER.as_bytes(), "in.ll").unwrap();
            let mut passes = own();
            passes.insert(position, faulty());
            let errors = module.optimizer().run(level, passes);
            let [error] = &errors[..] else { panic!("{errors:?}") };
            assert!(
                error.is_error && error.message.contains("in Corolith in 'counter': half done"),
                "{error:?}"
            );
        }
    }
    assert!(Live::of(COUNTER).lower(None, &Options::default()).is_ok(), "the thread can lower again");
}
