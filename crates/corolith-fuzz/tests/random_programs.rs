//! Runs a fixed set of random programs through the plugin, and checks that the fuzzer can fail.

use corolith_fuzz::{Campaign, Case, Compiler, Feature, Profile, Recipe, Symptom, shrink, translation_unit};
use std::num::NonZero;
use std::path::PathBuf;

const SEEDS_PER_PROFILE: u64 = 300;

fn plugin() -> PathBuf {
    let path = PathBuf::from(env!("CARGO_BIN_EXE_corolith-fuzz")).with_file_name("libcorolith_plugin.so");
    assert!(path.exists(), "{} is missing: run `cargo build --workspace` first", path.display());
    path
}

fn clang(plugin: Option<PathBuf>, level: &str) -> Compiler {
    Compiler { command: "clang++-22".into(), plugin, level: level.into(), flags: Vec::new() }
}

fn check_with_plugin(profile: Profile) {
    let campaign = Campaign {
        recipe: Recipe { profile, without: Vec::new() },
        seeds: 0..SEEDS_PER_PROFILE,
        compilers: ["0", "2"].map(|level| clang(Some(plugin()), level)).into(),
        batch: NonZero::new(75).unwrap(),
        jobs: std::thread::available_parallelism().unwrap(),
    };
    let failures = campaign.run(|finding| eprintln!("{finding}")).unwrap();
    assert_eq!(failures, 0, "the failing seeds are printed above");
}

#[test]
fn mixed_programs_agree_with_the_oracle() {
    check_with_plugin(Profile::Mixed);
}

#[test]
fn fusable_programs_agree_with_the_oracle() {
    check_with_plugin(Profile::Fusable);
}

/// Cases that stock clang gets right at -O0.
fn easy_cases(count: u64) -> Vec<Case> {
    let recipe = Recipe { profile: Profile::Mixed, without: vec![Feature::Rethrow, Feature::OverAlignment] };
    (0..count).map(|seed| Case::generate(seed, &recipe)).collect()
}

fn failures(compiler: &Compiler, cases: &[Case]) -> Vec<(Vec<u64>, Symptom)> {
    let failures = compiler.check(cases).unwrap().into_iter();
    failures.map(|failure| (failure.seeds, failure.symptom)).collect()
}

#[test]
fn a_wrong_trace_is_pinned_to_its_seed() {
    let mut cases = easy_cases(4);
    let run = cases[2].runs.iter_mut().find(|run| !run.events.is_empty());
    run.unwrap().events[0] ^= 1;
    assert_eq!(failures(&clang(None, "0"), &cases), [(vec![2], Symptom::RunFailed)]);
}

#[test]
fn a_failed_build_is_pinned_to_its_seed() {
    let mut compiler = clang(None, "0");
    compiler.flags.push("-Dseed1=0".into());
    assert_eq!(failures(&compiler, &easy_cases(3)), [(vec![1], Symptom::IllFormed)]);
}

#[test]
fn a_seed_always_gives_the_same_program() {
    assert_eq!(translation_unit(&easy_cases(20)), translation_unit(&easy_cases(20)));
}

#[test]
fn shrinking_keeps_only_what_the_failure_needs() {
    let yields = |case: &Case| translation_unit(std::slice::from_ref(case)).matches("co_yield").count();
    let case = easy_cases(20).into_iter().find(|case| yields(case) > 1).unwrap();
    let shrunk = shrink(case, |case| Ok(yields(case) > 0)).unwrap();
    assert_eq!(yields(&shrunk), 1);
}
