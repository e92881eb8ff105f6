//! Runs a fixed set of mutants through the plugin, and checks that the search can fail.

use corolith_fuzz::mutate::{Judge, Original, Verdict, search};
use std::path::{Path, PathBuf};

const SEEDS: u64 = 3;

fn judge() -> Judge {
    Judge::new(Path::new(env!("CARGO_BIN_EXE_corolith-mutate")).with_file_name("libcorolith_plugin.so"))
}

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/cases/{name}.ll"))
}

fn check_mutants_of(name: &str) {
    let originals = Vec::from_iter(Original::read(&case(name)).unwrap());
    let tally =
        search(&judge(), &originals, 0..SEEDS, |mutant, symptom| anyhow::bail!("{mutant}\n{symptom}"))
            .unwrap();
    assert!(tally.lowered > 0 && tally.refused > 0, "{tally:?}");
}

#[test]
fn switch_mutants_are_lowered_or_refused() {
    check_mutants_of("ir-switch-coro-alloca");
}

#[test]
fn retcon_mutants_are_lowered_or_refused() {
    check_mutants_of("ir-retcon-frame-in-caller-buffer");
}

#[test]
fn retcon_once_mutants_are_lowered_or_refused() {
    check_mutants_of("ir-retcon-once-results");
}

#[test]
fn async_mutants_are_lowered_or_refused() {
    check_mutants_of("ir-async-vector-spill-fits-context");
}

#[test]
fn a_tool_that_stops_for_another_reason_is_a_failure() {
    let ir = std::fs::read_to_string(case("ir-switch-coro-alloca")).unwrap();
    let unknown_level = Judge { levels: vec!["9".into()], ..judge() };
    assert!(matches!(unknown_level.verdict(&ir).unwrap(), Verdict::Failed(_)));
    assert_eq!(judge().verdict("not IR").unwrap(), Verdict::Invalid);
}
