//! The counts of a profile, as the IR carries them.

use crate::bridge::*;
use crate::{Function, Instruction, Module, Opcode};

/// What holds for the whole of a module's profile.
#[derive(Clone, Copy)]
pub struct ProfileSummary {
    /// The least count of code that is hot.
    pub hot_count: u64,
    /// Whether it comes from counters. A sampled profile may miss code that runs.
    pub is_exact: bool,
}

impl Module {
    pub fn profile_summary(self) -> Option<ProfileSummary> {
        let (mut hot_count, mut is_exact) = (0, false);
        let has_one = llvm!(bridge_profile_summary(self.0, &mut hot_count, &mut is_exact));
        has_one.then_some(ProfileSummary { hot_count, is_exact })
    }
}

impl Function {
    /// How often it was called, if the profile says.
    pub fn entry_count(self) -> Option<u64> {
        let mut count = 0;
        llvm!(bridge_entry_count(self.raw(), &mut count)).then_some(count)
    }

    pub fn set_entry_count(self, count: u64) {
        // LLVM takes the greatest number for "unknown".
        llvm!(bridge_set_entry_count(self.raw(), count.min(u64::MAX - 1)));
    }
}

impl Instruction {
    /// Of a terminator: one for each successor.
    pub fn branch_weights(self) -> Option<Vec<u64>> {
        let mut weights = vec![0; self.successors().len()];
        let has_them = llvm!(bridge_branch_weights(self.raw(), weights.as_mut_ptr()));
        has_them.then(|| weights.into_iter().map(u64::from).collect())
    }

    /// Of a conditional branch or a switch. The counts are scaled to fit.
    pub fn set_branch_weights(self, counts: &[u64]) {
        assert!(
            matches!(self.opcode(), Opcode::Branch | Opcode::Switch)
                && counts.len() == self.successors().len()
        );
        let scale = counts.iter().max().map_or(1, |most| most / u64::from(u32::MAX) + 1);
        let weights: Vec<_> = counts.iter().map(|count| (count / scale) as u32).collect();
        llvm!(bridge_set_branch_weights(self.raw(), weights.as_ptr(), weights.len()));
    }
}
