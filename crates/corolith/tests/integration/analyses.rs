//! Checks each file in `tests/analyses/NAME` against what `corolith-show` prints for the analysis of that name.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use xshell::Shell;

use crate::cases::header_lines;
use crate::support::{Outcome, assert_contains, fixture, front_end_ir, opt, trial};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![showing_changes_nothing];
    for directory in entries(&fixture("analyses")) {
        let analysis = directory.file_name().unwrap().display().to_string();
        for file in entries(&directory) {
            let (name, analysis) =
                (format!("{analysis}/{}", file.file_name().unwrap().display()), analysis.clone());
            trials.push(trial(module_path!(), &name, move |sh| finds_what_it_says(sh, &analysis, &file)));
        }
    }
    trials
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

fn finds_what_it_says(sh: &Shell, analysis: &str, file: &Path) {
    let printed = opt(sh, "corolith-show").arg("-disable-output").arg(file).succeeds().stderr;
    let found: Vec<_> =
        printed.lines().filter_map(|line| line.strip_prefix(analysis)?.strip_prefix(' ')).collect();
    let expected = header_lines(file, "finds");
    assert!(
        !expected.is_empty() && found == expected,
        "found instead:\n; finds: {}",
        found.join("\n; finds: ")
    );
}

/// On a front end's code, before and after the split.
fn showing_changes_nothing(sh: &Shell) {
    let ir = front_end_ir(sh, &fixture("programs/rewrites.cpp"), "-O2");
    let shown = opt(sh, "corolith-prepare,corolith-show,corolith-split,corolith-show").stdin(&ir).succeeds();
    assert_contains(&shown.stderr, "sleeps @");
    assert_contains(&shown.stderr, "lifetime @");
    assert_eq!(shown.stdout, opt(sh, "corolith-prepare,corolith-split").stdin(&ir).succeeds().stdout);
}
