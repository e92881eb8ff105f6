//! The option `verify`: it lets valid programs pass, and stops those that break an assumption.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::support::Compiler::Corolith;
use crate::support::{Outcome, assert_contains, fixture, trial};
use crate::{cases, expectations};

const VERIFY: &str = "-O2 -mllvm -corolith-verify";
/// The header line that holds the message of a program that is stopped.
const SAYS: &str = "verify says";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        stops("programs/verify/still-alive.cpp", "-g"),
        stops("programs/verify/still-alive.cpp", "-g0"),
        stops("programs/verify/changed-field.cpp", "-g"),
        stops("programs/verify/changed-constant.cpp", "-g"),
        stops("programs/verify/changed-link.cpp", "-g"),
        stops("programs/verify/changed-header.cpp", "-g"),
        stops("programs/verify/woken-parent.cpp", "-g"),
    ];
    for case in cases::all() {
        let is_about_placing = |variant: &String| !expectations::of(&case, variant).is_empty();
        for variant in cases::variants(&case).into_iter().filter(is_about_placing) {
            let (name, case) = (format!("{} {variant}", case.file_name().unwrap().display()), case.clone());
            // The claims are code too, so the limits may stop what the case otherwise expects.
            let test = move |sh: &Shell| cases::through_clang(sh, &case, &format!("{VERIFY} {variant}"), &[]);
            trials.push(trial(module_path!(), &name, test));
        }
    }
    trials
}

/// The line that is blamed ends in `// stops here`.
fn stops(sh: &Shell, program: &str, debug: &str) {
    let source = fixture(program);
    Corolith.cxx(sh, &format!("{VERIFY} {debug}")).arg(&source).succeeds();
    let output = cmd!(sh, "timeout 120 ./a.out").ignore_status().output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "it went on:\n{printed}");

    let message = format!("corolith verify: {}\n", cases::header_lines(&source, SAYS)[0]);
    assert_contains(&printed, &message);
    let (place, _) = printed.split_once(&message).unwrap();
    if debug == "-g" {
        let line = sh.read_file(&source).unwrap().lines().position(|line| line.ends_with("// stops here"));
        assert_contains(place, &format!("{}:{}:", source.file_name().unwrap().display(), line.unwrap() + 1));
    } else {
        assert_eq!(place, "");
    }
}
