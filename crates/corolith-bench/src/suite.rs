//! Finds the programs of a suite and reads their header comments.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::filter;

const SUITES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench");

pub struct Suite {
    pub programs: Vec<Program>,
    /// Whether `-DELIDABLE` means anything to this suite's sources.
    pub mentions_elidable: bool,
}

pub struct Program {
    pub name: String,
    pub source: PathBuf,
    /// The same work without coroutines: the file of the same name in `by-hand/`.
    pub by_hand: Option<PathBuf>,
    /// From `// flags:` (`; flags:` in LLVM IR), for compiling and for linking.
    pub flags: Vec<String>,
    /// From `// packages:`, the installed environments to search, in order.
    pub packages: Vec<String>,
}

impl Suite {
    /// Every `.cpp` or `.ll` file in the suite's directory is a program. No filters select them all.
    pub fn discover(name: &str, filters: &[String]) -> Result<Self> {
        let directory = Path::new(SUITES).join(name);
        let entries = fs::read_dir(directory).with_context(|| format!("cannot open the suite `{name}`"))?;
        let mut programs = Vec::new();
        let mut mentions_elidable = false;
        for entry in entries {
            let path = entry?.path();
            let Some(extension @ ("cpp" | "hpp" | "ll")) = path.extension().and_then(|e| e.to_str()) else {
                continue;
            };
            let text =
                fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            mentions_elidable |= text.contains("ELIDABLE");
            if extension != "hpp" {
                programs.push(Program::new(path, &text));
            }
        }

        ensure!(!programs.is_empty(), "the suite `{name}` has no programs");
        let mut programs = filter::select(programs, filters, |program| program.name.clone())
            .map_err(|filter| anyhow!("no program in the suite `{name}` matches `{filter}`"))?;
        programs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { programs, mentions_elidable })
    }
}

impl Program {
    fn new(source: PathBuf, text: &str) -> Self {
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let by_hand = source.with_file_name(format!("by-hand/{name}.cpp"));
        let comment = if is_ir(&source) { ";" } else { "//" };
        Self {
            name,
            source,
            by_hand: by_hand.is_file().then_some(by_hand),
            flags: directive(text, &format!("{comment} flags:")),
            packages: directive(text, &format!("{comment} packages:")),
        }
    }
}

pub fn is_ir(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension == "ll")
}

/// The words of every line that starts with `prefix`.
fn directive(text: &str, prefix: &str) -> Vec<String> {
    text.lines()
        .filter_map(|line| line.strip_prefix(prefix))
        .flat_map(str::split_whitespace)
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_add_up_and_must_start_a_line() {
        let text = "// flags: -DA  -lb\nint x; // flags: -DNO\n// flags: -DC\n";
        assert_eq!(directive(text, "// flags:"), ["-DA", "-lb", "-DC"]);
    }

    #[test]
    fn filters_select_by_part_of_the_name() {
        let suite = Suite::discover("core", &["task-ch".into(), "sleep".into()]).unwrap();
        let names: Vec<_> = suite.programs.iter().map(|program| &program.name).collect();
        assert_eq!(names, ["many-sleepers", "task-chain"]);
        assert!(suite.mentions_elidable);
        assert!(suite.programs.iter().all(|program| program.by_hand.is_some()));
    }

    #[test]
    fn programs_in_ir_are_built_by_stock_and_corolith_only() {
        use crate::variant::{Variant, select};
        let suite = Suite::discover("abis", &[]).unwrap();
        for program in &suite.programs {
            let mut variants = select(&suite, false);
            variants.retain(|variant| variant.source(program).is_some());
            assert_eq!(variants, [Variant::Stock, Variant::Corolith]);
        }
    }

    #[test]
    fn a_filter_that_matches_nothing_is_an_error() {
        assert!(Suite::discover("core", &["task".into(), "misspelt".into()]).is_err());
    }
}
