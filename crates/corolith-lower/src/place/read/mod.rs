//! Puts a function in the placer's terms. Nothing here changes it.

pub mod children;
pub mod joins;
pub mod ramps;
pub mod relay;
pub mod runs;
pub mod seclusion;
pub mod step;

use corolith_llvm::Function;

/// Whether `function` is dropped from the output once nothing here uses it.
fn is_discardable(function: Function) -> bool {
    function.is_internal() || function.is_link_once()
}
