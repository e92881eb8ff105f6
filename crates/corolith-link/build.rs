//! Links the LLVM that `corolith-version` has found.

use std::env::{self, VarError};

fn main() -> Result<(), VarError> {
    println!("cargo::rustc-link-search=native={}", env::var("DEP_COROLITH_VERSION_LIBRARIES")?);
    println!("cargo::rustc-link-lib=dylib=LLVM-{}", env::var("DEP_COROLITH_VERSION_MAJOR")?);
    Ok(())
}
