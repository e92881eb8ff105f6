//! Runs cases that are built for Windows under Wine, with `support/windows` for a C++ library.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::cases;
use crate::llvm::tool;
use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_program_passes_under, fixture, trial};

/// Debian's `wine64` puts nothing on the `PATH`.
const WINE: &str = "/usr/lib/wine";

/// The cases that throw or have funclets, and need no more of the library than there is.
const CASES: [&str; 8] = [
    "await-suspend-forms",
    "converted-return-object-destroyed-once",
    "elide-wrong-escape-by-exception",
    "finished-by-exception",
    "fusion-eager-parent-rethrows",
    "rethrow-destroys-frame-before-handler",
    "rethrow-then-destroy",
    "symmetric-transfer-deep-recursion",
];

/// These are left empty: `libc.hpp` has what the cases use of them.
const HEADERS: &str =
    "cstddef cstdint cstdio cstdlib cstring initializer_list pthread.h sys/mman.h type_traits utility";

const IMPORTS: [(&str, &str); 3] = [
    (
        "msvcrt",
        "_CxxThrowException __CxxFrameHandler3 abort exit fflush free malloc memcpy memset printf puts strcmp",
    ),
    ("kernel32", "VirtualAlloc VirtualProtect"),
    ("ntdll", "__chkstk"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for name in CASES {
        let case = fixture(&format!("cases/{name}.cpp"));
        for variant in cases::variants(&case).into_iter().filter(|flags| !cases::needs_runtime(flags)) {
            for level in ["-O0", "-O2"] {
                let (case, flags) = (case.clone(), format!("{level} {variant}"));
                trials.push(trial(module_path!(), &format!("{name}.cpp {flags}"), move |sh| {
                    build(sh, case.to_str().unwrap(), &flags);
                    run(sh);
                }));
            }
        }
    }
    trials
}

fn build(sh: &Shell, case: &str, flags: &str) {
    HEADERS.split(' ').for_each(|header| sh.write_file(header, "").unwrap());
    let dlltool = tool("llvm-dlltool");
    for (library, names) in IMPORTS {
        sh.write_file("imports.def", format!("LIBRARY {library}.dll\nEXPORTS {names}\n")).unwrap();
        cmd!(sh, "{dlltool} -m i386:x86-64 -d imports.def -l {library}.lib").succeeds();
    }
    let bare = "--target=x86_64-pc-windows-msvc -nostdinc -nostdlib -fno-threadsafe-statics -I.";
    let clang = Corolith
        .cxx(sh, &format!("{bare} {flags} -o a.out {}", IMPORTS.map(|it| format!("{}.lib", it.0)).join(" ")));
    let clang = clang.arg("-I").arg(fixture("support/freestanding"));
    let clang = clang.arg("-include").arg(fixture("support/windows/libc.hpp"));
    clang.arg(case).arg(fixture("support/windows/runtime.cpp")).succeeds();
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
