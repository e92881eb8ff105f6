//! Lets the plugin load into an LLVM of another version, far enough to say so.

fn main() {
    // LLVM's C++ functions change with each version. Bound at once, as Rust has it by default, a missing
    // one would stop the loader before the version is checked. The bridge's other imports are weak. The C
    // functions that Rust calls are bound at once all the same, so those must be ones that other versions have too.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    }
}
