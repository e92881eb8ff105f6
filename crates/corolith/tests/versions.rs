//! What differs between versions of LLVM is known only to the files that are meant to hide it.

mod files;

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// A pattern of code, the files that may have it, and what any other is to use instead.
const RULES: [(&str, &[&str], &str); 11] = [
    (
        r"corolith_version::[^;]*\bNUMBER\b",
        &["corolith/tests/integration/llvm.rs"],
        "another constant of `corolith-version`",
    ),
    (
        r"MAJOR(\.as_bytes\(\))?\s*([<>]=?|[=!]=)\s*.?\d|(matches!\(|match |from_str_radix\().*MAJOR|MAJOR.*\.parse",
        &["corolith-version/src/lib.rs", "corolith-llvm/bridge/version.h"],
        "a constant of `corolith-version`",
    ),
    (r"LLVMGetVersion\(&", &["corolith-llvm/src/version.rs"], "a constant of `corolith-version`"),
    (r"LLVM_VERSION_|getTargetTriple|LLVMGetTypeKind", &["corolith-llvm/bridge/version.h"], "`version.h`"),
    (
        r"LLVMGet(InstructionOpcode|ValueKind|AtomicRMWBinOp)",
        &["corolith-llvm/bridge/version.h"],
        "`version.h`, as Rust's enum lacks some numbers",
    ),
    (
        r"Convention::(FAST|C)\b",
        &["corolith-lower/src/ir/dialect.rs", "corolith-fuzz/src/ir/generate.rs"],
        "`dialect::CONVENTION`",
    ),
    (
        r#""(no)?captures?""#,
        &["corolith-llvm/src/attributes.rs", "corolith-version/src/lib.rs"],
        "the methods of `Attributes` for captures",
    ),
    (r#""llvm\.coro\.is_in_ramp"#, &["corolith-lower/src/ir/dialect.rs"], "`dialect::in_ramp`"),
    (r#""llvm\.lifetime\."#, &["corolith-lower/src/ir/memory.rs"], "`SCOPE_START` or `SCOPE_END`"),
    (r"intrinsic\(\S*SCOPE_", &[], "`dialect::mark_scope` or `memory::calls`"),
    (
        r"\bHAS_(CAPTURES|IN_RAMP|SIZED_SCOPES|FAST_CONTINUATIONS)\b",
        &[
            "corolith-version/src/lib.rs",
            "corolith-llvm/src/attributes.rs",
            "corolith-lower/src/ir/dialect.rs",
        ],
        "`dialect` or `Attributes`",
    ),
];

/// What is wrong with the file at `path` below `crates`.
fn faults(path: &str, code: &str) -> Vec<String> {
    let mut faults = Vec::new();
    for (pattern, _, instead) in RULES.iter().filter(|(_, allowed, _)| !allowed.contains(&path)) {
        let found = Regex::new(pattern).unwrap().find(code);
        faults.extend(found.map(|found| format!("{path} has `{}`; use {instead}", found.as_str())));
    }
    faults
}

#[test]
fn differences_stay_in_their_files() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut files = files::below(crates);
    files.retain(|file| file.extension().is_some_and(|kind| kind == "rs" || kind == "cpp" || kind == "h"));
    files.retain(|file| !file.ends_with(file!()));
    assert!(files.len() > 200);
    let found = files.iter().flat_map(|file| {
        faults(file.strip_prefix(crates).unwrap().to_str().unwrap(), &fs::read_to_string(file).unwrap())
    });
    assert_eq!(found.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_way_around_them_is_found() {
    for code in [
        r#"if MAJOR != "22" {"#,
        r#"matches!(MAJOR.as_bytes(), b"21")"#,
        "use corolith_version::{MAJOR, NUMBER};",
        "#if LLVM_VERSION_MAJOR < 20",
        "match llvm!(LLVMGetValueKind(value)) {",
        "call.set_convention(Convention::FAST);",
        r#"parameter.remove("captures");"#,
        r#"parameter.add("nocapture");"#,
        "builder.call_intrinsic(memory::SCOPE_END, &[ty], &[local]);",
        "marker.operand(HAS_SIZED_SCOPES.into())",
    ] {
        assert_ne!(faults("corolith-lower/src/split/mod.rs", code), [""; 0], "{code}");
    }
    assert_eq!(faults("corolith/src/clang.rs", r#"format!("clang {MAJOR}"); role.captures"#), [""; 0]);
}
