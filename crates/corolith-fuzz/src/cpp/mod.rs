//! Random programs in C++, for the switch ABI.

mod design;
mod generate;
mod oracle;
mod plan;
mod print;
mod syntax;

pub use generate::generate;
pub use oracle::interpret;
pub use plan::Plan;
pub use print::translation_unit;
pub use syntax::Program;
