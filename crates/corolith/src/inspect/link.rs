//! Runs the ThinLTO link that `defer-to-link` leaves the frames and calls to.
//!
//! Each file gets a link of its own, which compiles only that file and imports from all the others. One link
//! would not do: a build has several programs, and all but one `main` would be dropped unseen.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use corolith_report::{LINK_REPORT_VARIABLE, Linkage, Report};
use regex_lite::Regex;

use super::tool;
use crate::flags::joined;
use crate::interrupt::Scratch;
use crate::{clang, llvm, plugin_file};

/// What a compile step has left for the link.
pub struct Bitcode {
    scratch: Scratch,
    file: PathBuf,
    /// The link's optimisation level.
    level: u8,
}

impl Bitcode {
    /// `level` follows the compile step's `-O`, which the link is taken to have too.
    pub fn new(scratch: Scratch, file: PathBuf, level: Option<&str>) -> Self {
        let level = match level {
            Some("1" | "g") => 1,
            Some("3" | "fast") => 3,
            _ => 2,
        };
        Self { scratch, file, level }
    }
}

pub struct Linker<'a> {
    program: PathBuf,
    files: Vec<&'a Bitcode>,
}

impl<'a> Linker<'a> {
    pub fn new(files: Vec<&'a Bitcode>) -> Result<Self> {
        let answer = tool::run(Command::new(clang::CXX.find()?).arg("-print-prog-name=ld.lld"))?.checked()?;
        let program = which::which(answer.output.trim_end()).ok().with_context(|| {
            format!("defer-to-link needs ld.lld; install it with `apt install {}`", llvm::LINKER_PACKAGE)
        })?;
        Ok(Self { program, files })
    }

    /// The report that takes the place of `compiled`, the report of the compile step that gave `own`.
    pub fn report(&self, own: &Bitcode, compiled: &Report) -> Result<Report> {
        let [report, list, output] =
            ["link.json", "link.rsp", "linked.bc"].map(|name| own.scratch.path().join(name));
        fs::write(&list, self.response_file(own, compiled)?)
            .with_context(|| format!("cannot write {}", list.display()))?;
        let finished = tool::run(
            Command::new(&self.program)
                .env(LINK_REPORT_VARIABLE, &report)
                .arg(joined("--load-pass-plugin=", plugin_file::path()?))
                .arg(joined("--thinlto-single-module=", &own.file))
                .arg(format!("--lto-O{}", own.level))
                .args(["--allow-multiple-definition", "--lto-emit-llvm", "--threads=1", "-o"])
                .arg(output)
                .arg(joined("@", list)),
        )?;
        without_renaming(&finished.report(&report)?.context("the link did not run the plugin")?)
    }

    /// The files, with `own` first so that its definitions win, and the functions that must not be dropped.
    fn response_file(&self, own: &Bitcode, compiled: &Report) -> Result<String> {
        let others = self.files.iter().copied().filter(|other| other.file != own.file);
        let files = [own].into_iter().chain(others).map(|bitcode| bitcode.file.display().to_string());
        let kept = compiled.outline.functions.iter().filter(|function| match function.linkage {
            Linkage::Global => true,
            Linkage::Inline => function.is_address_taken,
            Linkage::Local | Linkage::Absent => false,
        });
        let words =
            Vec::from_iter(files.chain(kept.map(|function| format!("--undefined={}", function.symbol))));
        Ok(shlex::try_join(words.iter().map(String::as_str))?)
    }
}

/// The link renames a static function that another file imports. This gives it its own name back.
fn without_renaming(report: &Report) -> Result<Report> {
    static SUFFIX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" \(\.llvm\.\d+\)|\.llvm\.\d+").expect("it is valid"));
    Ok(serde_json::from_str(&SUFFIX.replace_all(&serde_json::to_string(report)?, ""))?)
}
