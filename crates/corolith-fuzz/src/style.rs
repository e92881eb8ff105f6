//! The ways to build a program. Its seed chooses one, and programs of one style share a build.

use crate::recipe::{Abi, Feature, Recipe};
use std::fmt::{self, Display, Formatter};

/// Seeds take the rows in turn.
const LANES: [&[Feature]; 10] = {
    use Feature::*;
    [
        &[Exceptions],
        &[StrictVtables, MergedFunctions],
        &[Exceptions],
        &[],
        &[Exceptions, StrictVtables],
        &[Exceptions, MergedFunctions],
        &[Exceptions, SeveralFiles, StockObjects],
        &[],
        &[Exceptions, SeveralFiles, Deferral],
        &[SeveralFiles, StrictVtables, MergedFunctions],
    ]
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Style {
    pub no_exceptions: bool,
    pub strict_vtables: bool,
    pub merged_functions: bool,
    pub library_new: bool,
    pub linking: Linking,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Linking {
    #[default]
    OneFile,
    TwoFiles,
    /// The second file is compiled without the plugin, and at -O0, where stock LLVM has few faults.
    WithStock,
    Deferred,
}

/// The distance between seeds that have the same style.
pub(crate) fn lanes(abi: Abi) -> u64 {
    if abi == Abi::Switch { LANES.len() as u64 } else { 1 }
}

impl Style {
    pub fn of(seed: u64, recipe: &Recipe) -> Self {
        let lane = LANES[(seed % lanes(recipe.abi)) as usize];
        let has = |feature| lane.contains(&feature) && recipe.allows(feature);
        let linking = match () {
            _ if !has(Feature::SeveralFiles) => Linking::OneFile,
            _ if has(Feature::StockObjects) => Linking::WithStock,
            _ if has(Feature::Deferral) => Linking::Deferred,
            _ => Linking::TwoFiles,
        };
        Self {
            no_exceptions: recipe.abi == Abi::Switch && !lane.contains(&Feature::Exceptions),
            strict_vtables: has(Feature::StrictVtables),
            merged_functions: has(Feature::MergedFunctions),
            library_new: recipe.abi == Abi::Switch && !recipe.allows(Feature::ReplacedNew),
            linking,
        }
    }

    /// What clang gets at each step of the build.
    pub fn flags(self) -> Vec<&'static str> {
        let choices: [(bool, &[&str]); 5] = [
            (self.no_exceptions, &["-fno-exceptions"]),
            (self.strict_vtables, &["-fstrict-vtable-pointers"]),
            (self.merged_functions, &["-Xclang", "-fmerge-functions"]),
            (self.library_new, &["-DLIBRARY_NEW"]),
            (self.linking == Linking::Deferred, &["-flto=thin"]),
        ];
        choices.into_iter().filter(|&(chosen, _)| chosen).flat_map(|(_, flags)| flags).copied().collect()
    }
}

impl Display for Style {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self.linking {
            Linking::OneFile => "as one file",
            Linking::TwoFiles => "as two files",
            Linking::WithStock => "as two files, the second by stock clang at -O0",
            Linking::Deferred => "as two files, with the split deferred to the link",
        })?;
        match self.flags().join(" ") {
            flags if flags.is_empty() => Ok(()),
            flags => write!(f, ", with {flags}"),
        }
    }
}
