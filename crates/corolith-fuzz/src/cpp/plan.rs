//! Chooses the few features that one program is made of.
//!
//! Most faults need elision or fusion, which nearly any feature can prevent. A small program that
//! uses a few features often finds them sooner than one that has a little of everything.

use crate::recipe::{Feature, Feature::*, Profile, Recipe};
use crate::style::{Linking, Style};
use fastrand::Rng;
use std::ops::Range;

/// The percentage of programs that draw each feature.
const RATES: [(Feature, u32); 29] = [
    (Exceptions, 40),
    (Rethrow, 40),
    (Threads, 15),
    (OverAlignment, 40),
    (Reentry, 35),
    (Escapes, 15),
    (Elidable, 50),
    (ConditionalAwait, 60),
    (Recursion, 12),
    (Containers, 12),
    (Boxes, 12),
    (RawHandles, 6),
    (Statics, 12),
    (ThreadLocals, 6),
    (Inspection, 12),
    (SelfFreeing, 15),
    (Joins, 6),
    (HandmadeFrames, 5),
    (Functions, 8),
    (Destructors, 6),
    (ExceptionDestructors, 3),
    (Allocators, 4),
    (Interrupts, 12),
    (Arenas, 8),
    (Longjmp, 12),
    (AddressOrder, 6),
    (SeparateStorage, 5),
    (Virtuals, 2),
    (ComputedGoto, 2),
];

/// A feature, another that it is more telling with, and the percentage of programs that add that.
const COMPANIONS: [(Feature, Feature, u32); 11] = [
    (Interrupts, ExceptionDestructors, 75),
    (Interrupts, Allocators, 30),
    (Interrupts, Destructors, 15),
    (Longjmp, Allocators, 35),
    (Longjmp, RawHandles, 70),
    (Arenas, SelfFreeing, 60),
    (Arenas, Recursion, 30),
    (Inspection, SelfFreeing, 50),
    (ThreadLocals, Threads, 60),
    (Joins, Containers, 40),
    (Joins, HandmadeFrames, 30),
];

const NEED_A_CHILD: [Feature; 3] = [Joins, Interrupts, Arenas];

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
        let mut chance = |percent| rng.u32(..100) < percent;
        let several_files = style.linking != Linking::OneFile;
        let for_style = [(style.strict_vtables, Virtuals), (several_files, ComputedGoto)];
        let mut features: Vec<_> =
            RATES.into_iter().filter(|&(_, rate)| chance(rate)).map(|(feature, _)| feature).collect();
        features.extend(
            for_style.into_iter().filter(|&(fits, _)| fits && chance(20)).map(|(_, feature)| feature),
        );
        for (feature, companion, rate) in COMPANIONS {
            if features.contains(&feature) && chance(rate) {
                features.push(companion);
            }
        }
        features.retain(|&feature| recipe.allows(feature) && is_sound(feature, recipe, style));
        let fusable = recipe.profile == Profile::Fusable || chance(65);
        let opaque = chance(if fusable { 15 } else { 70 });
        let statements = match rng.u32(..100) {
            ..35 => 0..1,
            35..75 => 0..2,
            75..97 => 0..4,
            _ => 2..12,
        };
        let coroutines = match rng.u32(..100) {
            ..22 if !features.iter().any(|feature| NEED_A_CHILD.contains(feature)) => 1,
            0..78 => 2,
            78..95 => 3,
            _ => rng.usize(4..6),
        };
        Self { features, coroutines, statements, fusable, opaque, several_files }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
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
