//! Reduces a build's flags to those that decide the code, so that a compilation writes none of its files.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::inputs::has_extension;
use super::sources::read_text;

pub const CXX_EXTENSIONS: &[&str] =
    &["cpp", "cc", "cxx", "c++", "cp", "C", "CC", "CPP", "ii", "mm", "cppm", "ccm", "cxxm", "ixx"];

/// The flags whose value is the next word, of those where it matters here.
const TAKE_A_VALUE: &str = "-o --output -MF -MT -MQ -MJ -dependency-file -serialize-diagnostics \
    --serialize-diagnostics -serialize-diagnostic-file -gen-cdb-fragment-path -index-store-path -dumpdir \
    -dumpbase -dumpbase-ext -fdebug-compilation-dir -opt-record-file -split-dwarf-output -load -mllvm -Xlinker \
    -Xassembler -Xpreprocessor -include -include-pch -imacros -I -isystem -iquote -idirafter -D -U --param";

/// The flags that are dropped. A `*` at the end stands for anything.
const DROPPED: &[&str] = &[
    // They choose what the compiler does.
    "-- -c -S -E -fsyntax-only -emit-llvm --precompile",
    // They make it write a file.
    "-o* --output --output=* -M* -Wp,-M* --write-dependencies --write-user-dependencies -dependency-file",
    "-fdeps-* -gsplit-dwarf* -split-dwarf-output -fsave-optimization-record* -foptimization-record-*",
    "-opt-record-file -save-temps* --save-temps* -save-stats* --save-stats* -ftime-trace* -ftest-coverage",
    "-serialize-diagnostic* --serialize-diagnostics* -coverage-notes-file=* -fstack-usage -fproc-stat-report*",
    "-fmodule-output* -fmodules-cache-path=* -fthin-link-bitcode=* -gen-cdb-fragment-path -index-store-path",
    "-dumpdir -dumpbase* -fcrash-diagnostics* -gen-reproducer*",
    // They change its messages, which are read.
    "-v -H -R* -fdiagnostics-* -fcolor-diagnostics -fmessage-length=* -ftime-report*",
    // They hide where the sources are.
    "-fdebug-prefix-map=* -fdebug-compilation-dir* -ffile-compilation-dir=*",
];

/// Response files nest no deeper than this, unless they name each other in a circle.
const MOST_NESTING: usize = 32;

/// A flag and its value, in the words that clang is given.
pub struct Flag {
    pub words: Vec<String>,
    /// Whether it is an option of Corolith, which clang rejects without the plugin.
    pub needs_plugin: bool,
}

/// Whether `word`, where it is not a flag's value, is a file to compile or link.
pub fn is_input(word: &str) -> bool {
    let path = Path::new(word);
    let others = ["c", "h", "hpp", "s", "S", "o", "a", "so"];
    !word.starts_with('-') && (has_extension(path, CXX_EXTENSIONS) || has_extension(path, &others))
}

/// What remains of `words`, which compile `file` in `directory`. No input file does.
pub fn reduce(words: &[String], directory: &Path, file: &Path) -> Result<Vec<Flag>> {
    let mut words = expand_response_files(words, directory, 0)?.into_iter().peekable();
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let is_for_front_end = word == "-Xclang";
        let name = if is_for_front_end { words.next().context("-Xclang lacks its value")? } else { word };
        let value = if TAKE_A_VALUE.split_whitespace().any(|known| known == name) {
            words.next_if(|word| is_for_front_end && word == "-Xclang");
            Some(words.next().with_context(|| format!("{name} lacks its value"))?)
        } else {
            None
        };
        // CMake names the header beside its precompiled form, which may be unbuilt or another compiler's.
        let is_cmake_pch = is_for_front_end && name == "-include-pch";
        if is_cmake_pch
            || is_input(&name)
            || directory.join(&name) == file
            || is_dropped(&name, value.as_deref())
        {
            continue;
        }
        let needs_plugin = plugin_option(&name, value.as_deref()).is_some();
        // For -include, the driver too would look for a precompiled form.
        let prefix = (is_for_front_end || name == "-include").then(|| "-Xclang".to_owned());
        let words = [Some(without_side_effect(name)), value].into_iter().flatten();
        kept.push(Flag {
            words: words.flat_map(|word| [prefix.clone(), Some(word)]).flatten().collect(),
            needs_plugin,
        });
    }
    Ok(kept)
}

fn expand_response_files(words: &[String], directory: &Path, depth: usize) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(name) = word.strip_prefix('@') else {
            expanded.push(word.clone());
            continue;
        };
        ensure!(depth < MOST_NESTING, "the response file {name} includes itself");
        let text = read_text(&directory.join(name))?.replace('\r', "");
        let inner =
            shlex::split(&text).with_context(|| format!("the response file {name} has an unclosed quote"))?;
        expanded.extend(expand_response_files(&inner, directory, depth + 1)?);
    }
    Ok(expanded)
}

fn is_dropped(name: &str, value: Option<&str>) -> bool {
    let matches =
        |pattern: &str| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start));
    let loads_plugin = ["-fpass-plugin=", "-fplugin=", "-load"].iter().any(|start| name.starts_with(start));
    DROPPED.iter().flat_map(|group| group.split_whitespace()).any(matches)
        || (loads_plugin
            && value.unwrap_or(name).rsplit('/').next().is_some_and(|file| file.contains("corolith")))
        || plugin_option(name, value).is_some_and(|option| option.starts_with("report="))
}

/// The `NAME=VALUE` of `-mllvm -corolith-NAME=VALUE`.
fn plugin_option<'a>(name: &'a str, value: Option<&'a str>) -> Option<&'a str> {
    let option = if name == "-mllvm" { value } else { name.strip_prefix("-mllvm=") };
    option?.trim_start_matches('-').strip_prefix("corolith-")
}

/// For a flag that does two things, the one that keeps only its effect on the code.
fn without_side_effect(name: String) -> String {
    match name.strip_prefix("-ffile-prefix-map=") {
        Some(map) => format!("-fmacro-prefix-map={map}"),
        None if name == "--coverage" || name == "-coverage" => "-fprofile-arcs".into(),
        None => name,
    }
}
