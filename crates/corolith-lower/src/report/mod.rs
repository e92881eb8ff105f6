//! What the stages tell the user: errors, remarks and the report.

pub(crate) mod bugs;
pub(crate) mod calls;
pub(crate) mod diagnosis;
pub(crate) mod diagnostics;
pub(crate) mod file;
pub(crate) mod obstacle;
pub(crate) mod outline;
pub(crate) mod result_class;
pub(crate) mod source;

pub use corolith_report::*;
