//! Random programs in LLVM IR, for the ABIs that C++ does not use.

mod generate;
mod oracle;
mod print;
mod syntax;
mod value;

pub use generate::generate;
pub use oracle::interpret;
pub use print::module;
pub use syntax::Program;
