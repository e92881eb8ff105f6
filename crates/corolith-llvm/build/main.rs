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
    if env::var("DEP_COROLITH_VERSION_LIBCXX")? == "true" {
        use_libcxx(&mut build, Path::new(&env::var("DEP_COROLITH_VERSION_PROGRAMS")?))?;
    }
    let objects =
        build.clone().files(BRIDGE.map(|name| format!("bridge/{name}.cpp"))).compile_intermediates();
    let weakened = weaken::imports_bound_at_load(&objects)?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("weak-imports"), Vec::from_iter(weakened).join("\n"))?;
    build.objects(objects).compile("corolith-bridge");
    Ok(())
}

/// The bridge shares objects of the C++ library with LLVM, so it must be built with the same one.
fn use_libcxx(build: &mut cc::Build, programs: &Path) -> Result<(), Box<dyn Error>> {
    // GCC seldom knows libc++.
    let own_compiler = programs.join("clang++");
    if env::var_os("CXX").is_none() && own_compiler.exists() {
        build.compiler(own_compiler);
    }
    build.cpp_set_stdlib("c++");
    let found = build.get_compiler().to_command().arg("-print-file-name=libc++.so").output()?.stdout;
    if let Some(directory) = Path::new(str::from_utf8(&found)?).parent().filter(|path| path.is_absolute()) {
        println!("cargo::rustc-link-search=native={}", directory.display());
    }
    Ok(())
}
