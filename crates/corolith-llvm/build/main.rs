//! Compiles the C++ bridge against the headers of the LLVM that `corolith-version` has found.

mod weaken;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const BRIDGE: [&str; 11] = [
    "access_groups",
    "analysis",
    "copier",
    "debug",
    "debug_types",
    "diagnostics",
    "edit",
    "passes",
    "profile",
    "settings",
    "watchers",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=bridge");
    let headers = env::var("DEP_COROLITH_VERSION_HEADERS")?;
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .std("c++17")
        .flags(["-isystem", &headers, "-fno-exceptions", "-fno-rtti", "-fvisibility=hidden"])
        .define("NDEBUG", None)
        .debug(false)
        .opt_level(1);
    let objects =
        build.clone().files(BRIDGE.map(|name| format!("bridge/{name}.cpp"))).compile_intermediates();
    let weakened = weaken::imports_bound_at_load(&objects)?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("weak-imports"), Vec::from_iter(weakened).join("\n"))?;
    build.objects(objects).compile("corolith-bridge");
    Ok(())
}
