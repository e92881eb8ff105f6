//! Tells the command which LLVM it is for, and builds the plugin that a release executable carries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() {
    describe_llvm();
    if let Err(cause) = provide_plugin() {
        println!("cargo::error={cause}");
    }
}

/// Passes on what `corolith-version` has found, in a form that `concat!` takes.
fn describe_llvm() {
    for (name, key) in [("MAJOR", "MAJOR"), ("MINOR", "MINOR"), ("LIBDIR", "LIBRARIES")] {
        println!("cargo::rustc-env=LLVM_{name}={}", from_cargo(&format!("DEP_COROLITH_VERSION_{key}")));
    }
}

/// Leaves the bytes to carry in `OUT_DIR`: none in the dev profile, whose plugin lies beside the command.
fn provide_plugin() -> Result<(), String> {
    let out = PathBuf::from(from_cargo("OUT_DIR"));
    let carries = setting("COROLITH_CARRY_PLUGIN").map_or(from_cargo("PROFILE") == "release", |on| on != "0");
    let plugin = if carries { build_plugin(&out)? } else { Vec::new() };
    fs::write(out.join("carried-plugin"), plugin).map_err(|error| format!("cannot save the plugin: {error}"))
}

/// `cargo install` builds one package, and stable Cargo cannot depend on another's shared library.
fn build_plugin(out: &Path) -> Result<Vec<u8>, String> {
    for input in ["..", "../../Cargo.toml", "../../Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let target = from_cargo("TARGET");
    let status = Command::new(from_cargo("CARGO"))
        .args(["build", "--release", "--locked", "--package", "corolith-plugin", "--target", &target])
        // The outer Cargo holds the lock on its own directories.
        .env("CARGO_TARGET_DIR", out)
        .env("CARGO_BUILD_BUILD_DIR", out)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(io::stderr())
        .status()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    if !status.success() {
        return Err("the plugin did not build; `cargo build -p corolith-plugin` shows why".into());
    }
    let built = out.join(target).join("release/libcorolith_plugin.so");
    fs::read(&built).map_err(|error| format!("cannot read {}: {error}", built.display()))
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn from_cargo(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
