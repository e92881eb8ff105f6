//! The modules of `corolith-lower` import one way only.

mod files;

use std::fs;
use std::path::{Path, PathBuf};

/// Each may name only those before it.
const LAYERS: [&str; 15] = [
    "collections",
    "limits",
    "ledger",
    "findings",
    "options",
    "ir",
    "context",
    "analysis",
    "report",
    "prepare",
    "place",
    "split",
    "finish",
    "pipeline",
    "api",
];

/// What is wrong with the imports of the file at `path` below `src`.
fn faults(path: &Path, code: &str) -> Vec<String> {
    let top = Path::new(path.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
    let Some(own) = LAYERS.iter().position(|&layer| layer == top) else {
        return vec![format!("{top} is in no layer")];
    };
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let from_root = code.replace(&"super::".repeat(depth), "crate::");
    let mut named = Vec::new();
    for rest in from_root.split("crate::").skip(1) {
        let list = rest.strip_prefix('{').map_or(rest.split(',').take(1).collect(), |list| {
            list.split(';').next().unwrap().split(',').collect::<Vec<_>>()
        });
        named.extend(
            list.into_iter().map(|item| item.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap()),
        );
    }
    named.retain(|name| LAYERS[own + 1..].contains(name));
    named.into_iter().map(|name| format!("{} names {name}", path.display())).collect()
}

#[test]
fn imports_go_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corolith-lower/src");
    let files: Vec<_> = files::below(&root).into_iter().filter(|file| !file.ends_with("lib.rs")).collect();
    assert!(files.len() > 50);
    let of_file =
        |file: &PathBuf| faults(file.strip_prefix(&root).unwrap(), &fs::read_to_string(file).unwrap());
    assert_eq!(files.iter().flat_map(of_file).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_import_of_a_later_layer_is_found() {
    for code in [
        "use crate::split::shape;",
        "use crate::{Map, split};",
        "use super::super::split;",
        "let x = crate::split::f();",
    ] {
        assert_eq!(faults(Path::new("analysis/paths.rs"), code), ["analysis/paths.rs names split"]);
    }
    assert_eq!(faults(Path::new("analysis/paths.rs"), "use crate::{Map, ir};\nuse super::stack;"), [""; 0]);
}
