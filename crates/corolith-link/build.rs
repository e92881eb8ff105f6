//! Links the LLVM that `corolith-llvm` was built for.

fn main() {
    let major = std::env::var("DEP_COROLITH_BRIDGE_MAJOR").expect("corolith-llvm's build script sets it");
    println!("cargo::rustc-link-lib=dylib=LLVM-{major}");
}
