//! Finds the programs of a suite and reads their header comments.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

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
    /// From `// groups:`. Each group gets a geometric mean of its own.
    pub groups: Vec<String>,
}

/// A source or a header.
struct File {
    path: PathBuf,
    text: String,
}

impl Suite {
    /// Every `.cpp` or `.ll` file in the suite's directory is a program. If the suite includes
    /// `LIBRARY`, each is instead a program for each header in its `libraries/` and in
    /// `further_libraries`. No filters select them all.
    pub fn discover(name: &str, further_libraries: &[PathBuf], filters: &[String]) -> Result<Self> {
        let directory = Path::new(SUITES).join(name);
        let files = File::all_in(&directory).with_context(|| format!("cannot open the suite `{name}`"))?;
        let mentions = |words| files.iter().any(|file| file.text.contains(words));
        let sources = files.iter().filter(|file| !file.is_header());

        let programs: Vec<_> = if mentions("#include LIBRARY") {
            let libraries = libraries(&directory, further_libraries)?;
            sources
                .flat_map(|source| libraries.iter().map(|library| Program::on_library(source, library)))
                .collect()
        } else {
            ensure!(further_libraries.is_empty(), "the suite `{name}` has no use for --libraries");
            sources.map(Program::new).collect()
        };

        ensure!(!programs.is_empty(), "the suite `{name}` has no programs");
        let mut programs = filter::select(programs, filters, |program| program.name.clone())
            .map_err(|filter| anyhow!("no program in the suite `{name}` matches `{filter}`"))?;
        programs.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some([program, _]) = programs.windows(2).find(|pair| pair[0].name == pair[1].name) {
            bail!("two programs are named `{}`", program.name);
        }
        Ok(Self { programs, mentions_elidable: mentions("ELIDABLE") })
    }
}

fn libraries(suite: &Path, further: &[PathBuf]) -> Result<Vec<File>> {
    let own = Some(suite.join("libraries")).filter(|directory| directory.is_dir());
    let mut libraries = Vec::new();
    for directory in own.iter().chain(further) {
        // Absolute, because the compiler would look for a relative one beside the file that includes it.
        let mut headers = File::all_in(&path::absolute(directory)?)
            .with_context(|| format!("cannot open {}", directory.display()))?;
        headers.retain(File::is_header);
        ensure!(!headers.is_empty(), "{} has no .hpp file", directory.display());
        libraries.extend(headers);
    }
    Ok(libraries)
}

impl Program {
    fn new(source: &File) -> Self {
        let name = source.stem();
        let by_hand = source.path.with_file_name(format!("by-hand/{name}.cpp"));
        Self {
            name,
            source: source.path.clone(),
            by_hand: by_hand.is_file().then_some(by_hand),
            flags: source.directive("flags"),
            packages: source.directive("packages"),
            groups: source.directive("groups"),
        }
    }

    /// The programs of one workload form a group.
    fn on_library(workload: &File, library: &File) -> Self {
        let mut program = Self::new(workload);
        program.name = format!("{}-{}", library.stem(), workload.stem());
        program.flags.push(format!("-DLIBRARY=\"{}\"", library.path.display()));
        program.flags.extend(library.directive("flags"));
        program.packages.extend(library.directive("packages"));
        program.groups.push(workload.stem());
        program
    }
}

impl File {
    fn all_in(directory: &Path) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(directory)? {
            let path = entry?.path();
            if matches!(path.extension().and_then(|e| e.to_str()), Some("cpp" | "hpp" | "ll")) {
                let text =
                    fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
                files.push(Self { path, text });
            }
        }
        Ok(files)
    }

    fn is_header(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "hpp")
    }

    fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn directive(&self, name: &str) -> Vec<String> {
        let comment = if is_ir(&self.path) { ";" } else { "//" };
        directive(&self.text, &format!("{comment} {name}:"))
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
        let suite = Suite::discover("core", &[], &["task-ch".into(), "sleep".into()]).unwrap();
        let names: Vec<_> = suite.programs.iter().map(|program| &program.name).collect();
        assert_eq!(names, ["many-sleepers", "task-chain"]);
        assert!(suite.mentions_elidable);
        assert!(suite.programs.iter().all(|program| program.by_hand.is_some()));
    }

    #[test]
    fn programs_in_ir_are_built_by_stock_and_corolith_only() {
        use crate::variant::{Variant, select};
        let suite = Suite::discover("abis", &[], &[]).unwrap();
        for program in &suite.programs {
            let mut variants = select(&suite, false);
            variants.retain(|variant| variant.source(program).is_some());
            assert_eq!(variants, [Variant::Stock, Variant::Corolith]);
        }
    }

    #[test]
    fn a_workload_is_a_program_for_each_library() {
        let further = tempfile::tempdir().unwrap();
        let header = further.path().join("mine.hpp");
        fs::write(&header, "// packages: toolchain\n// flags: -lmine\n").unwrap();
        let suite = Suite::discover("any-task", &[further.path().into()], &["join".into()]).unwrap();
        let names: Vec<_> = suite.programs.iter().map(|program| &program.name).collect();
        assert_eq!(names, ["asio-join", "cobalt-join", "folly-join", "mine-join"]);
        let mine = &suite.programs[3];
        assert_eq!(mine.flags, [&format!("-DLIBRARY=\"{}\"", header.display()), "-lmine"]);
        assert_eq!(mine.packages, ["toolchain"]);
        assert_eq!(mine.groups, ["never-waiting", "join"]);
    }

    #[test]
    fn further_libraries_must_exist_have_new_names_and_be_used() {
        let further = tempfile::tempdir().unwrap();
        let error = |suite| Suite::discover(suite, &[further.path().into()], &[]).err().unwrap().to_string();
        assert!(error("any-task").ends_with("has no .hpp file"));
        fs::write(further.path().join("folly.hpp"), "").unwrap();
        assert_eq!(error("any-task"), "two programs are named `folly-join`");
        assert_eq!(error("core"), "the suite `core` has no use for --libraries");
    }

    #[test]
    fn a_filter_that_matches_nothing_is_an_error() {
        assert!(Suite::discover("core", &[], &["task".into(), "misspelt".into()]).is_err());
    }
}
