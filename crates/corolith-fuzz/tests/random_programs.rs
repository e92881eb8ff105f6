//! Runs a fixed set of random programs through the plugin, and checks that the fuzzer can fail.

use corolith_fuzz::{
    Abi, Campaign, Case, Compiler, Feature, Profile, Recipe, Symptom, Tally, shrink, translation_unit,
};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::Command;

const SEEDS_PER_PROFILE: u64 = 300;
const SEEDS_WITH_CACHE: u64 = 75;
const SEEDS_WITH_TRAMPOLINE: u64 = 60;
const SEEDS_PER_IR_ABI: u64 = 75;
/// They share a build, to keep the test quick.
const BULKY_PROGRAMS: usize = 40;
/// The distance between seeds that share a build.
const SAME_STYLE: usize = 10;

fn plugin() -> PathBuf {
    let path = PathBuf::from(env!("CARGO_BIN_EXE_corolith-fuzz")).with_file_name("libcorolith_plugin.so");
    assert!(path.exists(), "{} is missing: run `cargo build --workspace` first", path.display());
    path
}

fn clang(plugin: Option<PathBuf>, level: &str) -> Compiler {
    Compiler { command: corolith_version::tool("clang++"), plugin, level: level.into(), flags: Vec::new() }
}

fn campaign(recipe: Recipe, seeds: u64, compilers: Vec<Compiler>) -> Campaign {
    Campaign {
        compilers_take_turns: recipe.abi == Abi::Switch,
        recipe,
        seeds: (0..seeds).step_by(1),
        compilers,
        stops_at_failure: false,
        compares_resources: false,
        batch: NonZero::new(75).unwrap(),
        jobs: std::thread::available_parallelism().unwrap(),
    }
}

fn check_with_plugin(recipe: Recipe, seeds: u64) {
    let levels: &[_] = match (recipe.abi, recipe.profile) {
        (Abi::Switch, Profile::Mixed) => &["2", "0", "2", "s"],
        (Abi::Switch, Profile::Fusable) => &["2", "2", "3", "1"],
        _ => &["0", "2"],
    };
    let compilers = levels.iter().map(|level| clang(Some(plugin()), level)).collect();
    let tally = campaign(recipe, seeds, compilers).run(|finding| eprintln!("{finding}")).unwrap();
    assert_eq!(
        tally,
        Tally { programs: seeds as usize, ..Tally::default() },
        "the failing seeds are printed above"
    );
}

#[test]
fn mixed_programs_agree_with_the_oracle() {
    check_with_plugin(Recipe::default(), SEEDS_PER_PROFILE);
}

fn with_library_new() -> Recipe {
    Recipe { without: vec![Feature::ReplacedNew], ..Recipe::default() }
}

#[test]
fn programs_that_use_the_cache_of_frames_agree_with_the_oracle() {
    let tally = campaign(with_library_new(), SEEDS_WITH_CACHE, vec![clang(Some(plugin()), "2")])
        .run(|finding| eprintln!("{finding}"));
    assert_eq!(tally.unwrap(), Tally { programs: SEEDS_WITH_CACHE as usize, ..Tally::default() });
}

#[test]
fn programs_that_transfer_through_the_trampoline_agree_with_the_oracle() {
    let forced = |level| Compiler {
        flags: vec!["-mllvm".into(), "-corolith-trampoline".into()],
        ..clang(Some(plugin()), level)
    };
    let tally = campaign(Recipe::default(), SEEDS_WITH_TRAMPOLINE, ["2", "2", "0"].map(forced).into())
        .run(|finding| eprintln!("{finding}"));
    assert_eq!(tally.unwrap(), Tally { programs: SEEDS_WITH_TRAMPOLINE as usize, ..Tally::default() });
}

#[test]
fn only_programs_with_the_librarys_operator_new_have_the_cache() {
    let flags = vec!["-Wl,--require-defined=corolith.cache.4.new".into()];
    let compiler = Compiler { flags, ..clang(Some(plugin()), "2") };
    // Any one program may have all its frames elided.
    let cases: Vec<_> =
        (0..).step_by(SAME_STYLE).take(8).map(|seed| Case::generate(seed, &with_library_new())).collect();
    assert_eq!(failures(&compiler, &cases), []);
    assert_eq!(
        failures(&compiler, &[Case::generate(0, &Recipe::default())]),
        [(vec![0], Symptom::BuildFailed)]
    );
}

/// The seeds that end in 5 merge functions. In two of these, a merged destroy function must still mark its frame.
#[test]
fn programs_raise_no_false_alarm_under_verify() {
    let verifying =
        || Compiler { flags: vec!["-mllvm".into(), "-corolith-verify".into()], ..clang(Some(plugin()), "2") };
    for seeds in [(0..100).step_by(1), (2505..3005).step_by(SAME_STYLE), (4005..4505).step_by(SAME_STYLE)] {
        let (programs, batch) = (seeds.clone().count(), NonZero::new(50).unwrap());
        let campaign = Campaign { seeds, batch, ..campaign(Recipe::default(), 0, vec![verifying()]) };
        assert_eq!(
            campaign.run(|finding| eprintln!("{finding}")).unwrap(),
            Tally { programs, ..Tally::default() }
        );
    }
}

#[test]
fn fusable_programs_agree_with_the_oracle() {
    check_with_plugin(Recipe { profile: Profile::Fusable, ..Recipe::default() }, SEEDS_PER_PROFILE);
}

#[test]
fn bulky_programs_keep_to_the_bounds_on_heap_and_stack() {
    let recipe = Recipe { profile: Profile::Bulky, ..Recipe::default() };
    let campaign = Campaign {
        seeds: (0..(BULKY_PROGRAMS * SAME_STYLE) as u64).step_by(SAME_STYLE),
        compares_resources: true,
        ..campaign(recipe, 0, vec![clang(Some(plugin()), "2")])
    };
    let tally = campaign.run(|finding| eprintln!("{finding}")).unwrap();
    assert_eq!((tally.programs, tally.failures), (BULKY_PROGRAMS, 0), "the failing seeds are printed above");
    assert!(tally.without_baseline <= BULKY_PROGRAMS / 4, "too few programs were compared: {tally:?}");
}

#[test]
fn retcon_programs_agree_with_the_oracle() {
    check_with_plugin(Recipe { abi: Abi::Retcon, ..Recipe::default() }, SEEDS_PER_IR_ABI);
}

#[test]
fn retcon_once_programs_agree_with_the_oracle() {
    check_with_plugin(Recipe { abi: Abi::RetconOnce, ..Recipe::default() }, SEEDS_PER_IR_ABI);
}

#[test]
fn async_programs_agree_with_the_oracle() {
    check_with_plugin(Recipe { abi: Abi::Async, ..Recipe::default() }, SEEDS_PER_IR_ABI);
}

/// Cases that stock clang gets right at -O0.
fn easy_cases(count: usize) -> Vec<Case> {
    let recipe = Recipe { without: vec![Feature::Rethrow, Feature::OverAlignment], ..Recipe::default() };
    (0..).step_by(SAME_STYLE).take(count).map(|seed| Case::generate(seed, &recipe)).collect()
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
    assert_eq!(failures(&clang(None, "0"), &cases), [(vec![20], Symptom::RunFailed)]);
}

#[test]
fn a_failed_build_is_pinned_to_its_seed() {
    let mut compiler = clang(None, "0");
    compiler.flags.push("-Dseed10=0".into());
    assert_eq!(failures(&compiler, &easy_cases(3)), [(vec![10], Symptom::IllFormed)]);
}

#[test]
fn a_search_can_stop_at_its_first_failure() {
    let mut compiler = clang(None, "0");
    compiler.flags.push("-Dseed1=0".into());
    let campaign = Campaign {
        stops_at_failure: true,
        jobs: NonZero::<usize>::MIN,
        ..campaign(Recipe::default(), 8, vec![compiler])
    };
    assert_eq!(campaign.run(|_| {}).unwrap(), Tally { programs: 2, failures: 1, without_baseline: 0 });
}

#[test]
fn a_feature_is_used_unless_it_is_left_out() {
    let signs = [
        (Feature::Containers, "Vector<R"),
        (Feature::Containers, "Node<R"),
        (Feature::RawHandles, ".handle().destroy()"),
        (Feature::ThreadLocals, "LOCAL thread_local"),
        (Feature::Inspection, "status("),
        (Feature::SelfFreeing, "Ending::FreesItself"),
        (Feature::ShortCircuits, "Action::DestroyIfOdd"),
        (Feature::Joins, ".launch("),
        (Feature::SelfFreeing, "Ending::FreesAndPosts"),
        (Feature::WhenAll, "Meddling::Swap"),
        (Feature::WhenAll, "Meddling::Steal"),
        (Feature::HandmadeFrames, "HandmadeLatch"),
        (Feature::Destructors, "Deferred v"),
        (Feature::ExceptionDestructors, "HookedError"),
        (Feature::Allocators, "Allocator::Hooked"),
        (Feature::Interrupts, "Listener"),
        (Feature::Arenas, "Arena"),
        (Feature::Longjmp, "_setjmp"),
        (Feature::AddressOrder, "precedes("),
        (Feature::SeparateStorage, "assume_separate_storage"),
        (Feature::Virtuals, "Derived<"),
        (Feature::ComputedGoto, "dispatch<"),
        (Feature::Twins, "_twin("),
        (Feature::LoopNests, "18446744073709551557"),
        (Feature::StockObjects, "by stock clang"),
        (Feature::Deferral, "-flto=thin"),
    ];
    check_signs(Profile::Mixed, SEEDS_PER_PROFILE, &signs);
}

#[test]
fn a_bulky_feature_is_used_unless_it_is_left_out() {
    let signs = [
        (Feature::Crowds, ".handle().done()) "),
        (Feature::Descents, "descend<true>"),
        (Feature::Descents, "descend<false>"),
        (Feature::Relays, "PassOn"),
    ];
    check_signs(Profile::Bulky, 40, &signs);
}

/// Each sign is text that only a program with its feature has.
fn check_signs(profile: Profile, seeds: u64, signs: &[(Feature, &str)]) {
    let programs = |without: Vec<Feature>| {
        let recipe = Recipe { profile, without, ..Recipe::default() };
        let cases: Vec<_> = (0..seeds).map(|seed| Case::generate(seed, &recipe)).collect();
        let text = translation_unit(&cases);
        text[text.find("// Built").expect("a program follows the library")..].to_owned()
    };
    let (with, without) = (programs(Vec::new()), programs(signs.iter().map(|sign| sign.0).collect()));
    for (feature, sign) in signs {
        assert!(with.contains(sign) && !without.contains(sign), "{feature:?}");
    }
}

/// A rewrite that no program gets is not checked by any of them.
#[test]
fn programs_reach_the_rewrites_that_their_feature_is_for() {
    let (detour, seclusion) = ("but for code that needs the caller to be suspended", "' in values");
    let (ending, circle) = ("fuse one state of a destroy", "promote the fields of the owner of 'Branch<");
    let printed = rewrites_with(Feature::RarePaths);
    assert!([detour, seclusion, ending].iter().all(|title| printed.contains(title)), "{printed}");
    let printed = rewrites_with(Feature::WhenAll);
    assert!([circle, "fuse a join"].iter().all(|title| printed.contains(title)), "{printed}");

    let ends_itself = |line: &str| {
        let names: Vec<_> = line.split('\'').skip(1).step_by(2).collect();
        line.contains(ending) && names[0].starts_with(names[1])
    };
    let printed = rewrites_with(Feature::SelfFreeing);
    assert!(printed.lines().any(ends_itself), "{printed}");
}

/// The titles of the rewrites in some programs that have `feature`, and the remarks on them.
fn rewrites_with(feature: Feature) -> String {
    let recipe = Recipe { profile: Profile::Fusable, with: vec![feature], ..Recipe::default() };
    let cases: Vec<_> =
        (0..).step_by(SAME_STYLE).take(30).map(|seed| Case::generate(seed, &recipe)).collect();
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("cases.cpp"), translation_unit(&cases)).unwrap();
    let output = Command::new(corolith_version::tool("clang++"))
        .current_dir(&directory)
        .args("-std=c++20 -w -O2 -S -emit-llvm cases.cpp -Rpass=corolith -fno-caret-diagnostics".split(' '))
        .args(["-fplugin", "-fpass-plugin"].map(|option| format!("{option}={}", plugin().display())))
        .args(["-mllvm", "-corolith-rewrite-limit=1000000"])
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{printed}");
    printed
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

#[test]
fn a_wrong_trace_of_a_program_in_ir_is_pinned_to_its_seed() {
    for abi in [Abi::Retcon, Abi::RetconOnce, Abi::Async] {
        let recipe = Recipe { abi, without: vec![Feature::OverAlignment], ..Recipe::default() };
        let mut cases: Vec<_> = (0..3).map(|seed| Case::generate(seed, &recipe)).collect();
        cases[1].runs[0].events.push(0);
        assert_eq!(failures(&clang(None, "0"), &cases), [(vec![1], Symptom::RunFailed)], "{abi:?}");
    }
}
