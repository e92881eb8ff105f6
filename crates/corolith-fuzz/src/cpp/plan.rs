//! Chooses the few features that one program is made of.
//!
//! Most faults need elision or fusion, which nearly any feature can prevent. A small program that
//! uses a few features often finds them sooner than one that has a little of everything.

use crate::recipe::{Feature, Feature::*, Profile, Recipe};
use crate::style::{Linking, Style};
use fastrand::Rng;
use std::ops::Range;

/// Features that blend into any program, each with the percentage of programs that have it.
const BACKGROUND: [(Feature, u32); 11] = [
    (Exceptions, 40),
    (Rethrow, 40),
    (Threads, 12),
    (OverAlignment, 40),
    (Reentry, 35),
    (Escapes, 12),
    (Elidable, 50),
    (ConditionalAwait, 60),
    (Recursion, 10),
    (Boxes, 12),
    (LoopNests, 15),
];

/// Features that a program is written around, with their weights.
const SUBJECTS: [(u32, Feature); 23] = [
    (10, Containers),
    (3, RawHandles),
    (10, Statics),
    (4, ThreadLocals),
    (11, Inspection),
    (8, SelfFreeing),
    (8, ShortCircuits),
    (5, Joins),
    (22, WhenAll),
    (26, RarePaths),
    (4, HandmadeFrames),
    (6, Functions),
    (5, Destructors),
    (2, ExceptionDestructors),
    (3, Allocators),
    (8, Interrupts),
    (9, Arenas),
    (11, Longjmp),
    (4, AddressOrder),
    (4, SeparateStorage),
    (1, Virtuals),
    (1, ComputedGoto),
    (1, Twins),
];

/// What a bulky program has many of.
const MULTITUDES: [(u32, Option<Feature>); 4] =
    [(40, Some(Crowds)), (28, Some(Descents)), (20, Some(Relays)), (12, None)];

/// The subjects that bear on where a frame goes. A bulky program has at most one.
const BULKY_SUBJECTS: [(u32, Option<Feature>); 5] =
    [(70, None), (8, Some(Containers)), (6, Some(Joins)), (8, Some(SelfFreeing)), (8, Some(Functions))];

/// What a subject weighs more in a build that it is meant for.
const FITTING_WEIGHT: u32 = 25;

/// A feature, another that it is more telling with, and the percentage of programs that add that.
const COMPANIONS: [(Feature, Feature, u32); 17] = [
    (Interrupts, ExceptionDestructors, 75),
    (Interrupts, Allocators, 30),
    (Interrupts, Destructors, 15),
    (Longjmp, Allocators, 35),
    (Longjmp, RawHandles, 60),
    (Arenas, SelfFreeing, 60),
    (Arenas, Recursion, 30),
    (Inspection, SelfFreeing, 70),
    (ShortCircuits, SelfFreeing, 100),
    (ShortCircuits, Recursion, 40),
    (ThreadLocals, Threads, 60),
    (Joins, Containers, 40),
    (Joins, HandmadeFrames, 30),
    (WhenAll, Escapes, 15),
    (WhenAll, RarePaths, 15),
    (RarePaths, Interrupts, 15),
    (RarePaths, SelfFreeing, 15),
];

/// The subjects that matter most in a child that is fused into its parent.
const NEED_FUSION: [Feature; 4] = [Inspection, Interrupts, ComputedGoto, RarePaths];
/// Those whose rewrites need several frames to be fusable at once.
const HARD_TO_FUSE: [Feature; 2] = [WhenAll, RarePaths];
const NEED_A_CHILD: [Feature; 5] = [Joins, WhenAll, Arenas, Crowds, Relays];

pub struct Plan {
    features: Vec<Feature>,
    pub coroutines: usize,
    /// How many statements a function gets besides those that it must have.
    pub statements: Range<u32>,
    pub fusable: bool,
    /// Whether coroutine bodies may call opaque functions.
    pub opaque: bool,
    pub several_files: bool,
}

impl Plan {
    pub fn draw(rng: &mut Rng, recipe: &Recipe, style: Style) -> Self {
        let several_files = style.linking != Linking::OneFile;
        let mut features =
            if recipe.profile == Profile::Bulky { bulky_subjects(rng) } else { subjects(rng, style) };
        features.extend(&recipe.with);
        let mut chance = |percent| rng.u32(..100) < percent;
        features.extend(BACKGROUND.into_iter().filter(|&(_, rate)| chance(rate)).map(|(feature, _)| feature));
        for (feature, companion, rate) in COMPANIONS {
            if features.contains(&feature) && chance(rate) {
                features.push(companion);
            }
        }
        features.retain(|&feature| recipe.allows(feature) && is_sound(feature, recipe, style));
        let is_hard_to_fuse = features.iter().any(|feature| HARD_TO_FUSE.contains(feature));
        let fusable = recipe.profile != Profile::Mixed || is_hard_to_fuse || chance(65);
        let opaque = chance(if fusable { 15 } else { 70 });
        let statements = weighted(rng, &[(30, (0, 1)), (40, (0, 2)), (26, (0, 4)), (4, (2, 12))]);
        let needs_child =
            features.iter().any(|feature| NEED_A_CHILD.contains(feature) || NEED_FUSION.contains(feature));
        let coroutines =
            weighted(rng, &[(if needs_child { 0 } else { 22 }, 1), (56, 2), (17, 3), (3, 4), (2, 5)]);
        Self { features, coroutines, statements: statements.0..statements.1, fusable, opaque, several_files }
    }

    pub fn needs_fusion(&self) -> bool {
        NEED_FUSION.into_iter().any(|feature| self.has(feature))
    }

    pub fn is_hard_to_fuse(&self) -> bool {
        HARD_TO_FUSE.into_iter().any(|feature| self.has(feature))
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

fn subjects(rng: &mut Rng, style: Style) -> Vec<Feature> {
    let mut subjects = SUBJECTS.to_vec();
    subjects.extend(style.strict_vtables.then_some((FITTING_WEIGHT, Virtuals)));
    subjects.extend(style.merged_functions.then_some((FITTING_WEIGHT / 2, Twins)));
    subjects.extend((style.linking != Linking::OneFile).then_some((FITTING_WEIGHT, ComputedGoto)));
    let count = weighted(rng, &[(8, 0), (55, 1), (24, 2), (9, 3), (4, 6)]);
    (0..count).map(|_| weighted(rng, &subjects)).collect()
}

fn bulky_subjects(rng: &mut Rng) -> Vec<Feature> {
    [Some(LargeLocals), weighted(rng, &MULTITUDES), weighted(rng, &BULKY_SUBJECTS)]
        .into_iter()
        .flatten()
        .collect()
}

fn is_sound(feature: Feature, recipe: &Recipe, style: Style) -> bool {
    match feature {
        Exceptions | ExceptionDestructors | Rethrow if style.no_exceptions => false,
        ExceptionDestructors => recipe.allows(Exceptions),
        // Stock LLVM gets these wrong even at -O0.
        Rethrow | OverAlignment => style.linking != Linking::WithStock,
        _ => true,
    }
}

pub fn weighted<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> T {
    let mut roll = rng.u32(..choices.iter().map(|choice| choice.0).sum::<u32>());
    for &(weight, choice) in choices {
        if roll < weight {
            return choice;
        }
        roll -= weight;
    }
    unreachable!("the roll is less than the total")
}
