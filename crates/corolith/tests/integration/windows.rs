//! Runs cases that are built for Windows under Wine, with `support/freestanding` for a C++ library.

use std::path::Path;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::llvm::tool;
use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_program_passes_under, exhaustive, trial};
use crate::targets::suits;
use crate::{cases, freestanding};

/// Debian's `wine64` puts nothing on the `PATH`.
const WINE: &str = "/usr/lib/wine";

/// The cases that depend most on funclets. All that need no C++ library are run if the tests are exhaustive.
const REPRESENTATIVE: [&str; 11] = [
    "await-suspend-forms",
    "converted-return-object-destroyed-once",
    "detour-exceptions",
    "elide-wrong-escape-by-exception",
    "finished-by-exception",
    "fusion-eager-parent-rethrows",
    "fusion-exception-two-levels-down",
    "relay-exception",
    "rethrow-destroys-frame-before-handler",
    "rethrow-then-destroy",
    "symmetric-transfer-deep-recursion",
];

const IMPORTS: [(&str, &str); 5] = [
    (
        "msvcr120",
        "_msize _purecall _setjmp _snprintf _write abort calloc exit fflush free longjmp malloc memcmp memcpy memmove \
         memset printf puts qsort strchr strcmp strlen",
    ),
    ("vcruntime140", "_CxxThrowException __CxxFrameHandler3 __uncaught_exceptions"),
    (
        "msvcp140",
        "?__ExceptionPtrAssign@@YAXPEAXPEBX@Z ?__ExceptionPtrCopy@@YAXPEAXPEBX@Z ?__ExceptionPtrDestroy@@YAXPEAX@Z \
         ?__ExceptionPtrCurrentException@@YAXPEAX@Z ?__ExceptionPtrRethrow@@YAXPEBX@Z",
    ),
    (
        "kernel32",
        "CreateSemaphoreA CreateThread GetCurrentThreadId ReleaseSemaphore VirtualAlloc VirtualFree VirtualProtect \
         WaitForSingleObject",
    ),
    ("ntdll", "__chkstk"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for case in cases::all().into_iter().filter(|case| runs(case)) {
        for variant in cases::variants(&case).into_iter().filter(|flags| suits_windows(flags)) {
            for level in ["-O0", "-O2"] {
                let (case, flags) = (case.clone(), format!("{level} {variant}"));
                let name = format!("{} {flags}", case.file_name().unwrap().display());
                trials.push(trial(module_path!(), &name, move |sh| {
                    build(sh, &case, &flags);
                    run(sh);
                }));
            }
        }
    }
    trials
}

fn runs(case: &Path) -> bool {
    let is_chosen = exhaustive() || REPRESENTATIVE.iter().any(|&name| case.file_stem().unwrap() == name);
    is_chosen && suits(case, "windows") && freestanding::suffices_for(case)
}

/// The linker for Windows has options of its own, and its runtime has no hooks for functions.
fn suits_windows(flags: &str) -> bool {
    !cases::needs_runtime(flags) && !flags.contains("-Wl,") && !flags.contains("-finstrument-functions")
}

fn build(sh: &Shell, case: &Path, flags: &str) {
    let dlltool = tool("llvm-dlltool");
    for (library, names) in IMPORTS {
        sh.write_file("imports.def", format!("LIBRARY {library}.dll\nEXPORTS {names}\n")).unwrap();
        cmd!(sh, "{dlltool} -m i386:x86-64 -d imports.def -l {library}.lib").succeeds();
    }
    // The cases count on Linux's 8 MB of stack.
    let target = "--target=x86_64-pc-windows-msvc -Wl,/stack:8388608";
    let clang =
        Corolith.cxx(sh, &format!("{target} {} {flags} -o a.out windows.cpp", freestanding::prepare(sh)));
    clang.args(IMPORTS.map(|(library, _)| format!("{library}.lib"))).arg(case).succeeds();
}

/// Setting up a prefix would copy hundreds of megabytes. Wine loads its own libraries in place if it is told
/// that it is still doing so.
fn run(sh: &Shell) {
    sh.create_dir("prefix/drive_c/windows/system32").unwrap();
    sh.set_var("WINEPREFIX", sh.current_dir().join("prefix"));
    sh.set_var("WINEBOOTSTRAPMODE", "1");
    sh.set_var("WINEDLLOVERRIDES", "wineboot.exe,winedbg.exe=d");
    sh.set_var("WINEDEBUG", "-all");
    sh.set_var("TMPDIR", sh.current_dir());
    assert_program_passes_under(sh, &format!("{WINE}/wine64"));
    // The server writes to the prefix until it has ended.
    cmd!(sh, "{WINE}/wineserver --wait").succeeds();
}
