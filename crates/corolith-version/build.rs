//! Finds the LLVM to build for.

use std::path::Path;
use std::process::Command;

/// The preferred one first.
const SUPPORTED: [&str; 5] = ["22", "23", "21", "20", "19"];

struct Installation {
    major: String,
    minor: String,
    headers: String,
    libraries: String,
    programs: String,
    /// Whether it was built with libc++, whose types are then part of its C++ API.
    uses_libcxx: bool,
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let [preferred, newest, .., oldest] = SUPPORTED;
    let supported = format!("{oldest} to {newest}");
    match choose() {
        Ok(Installation { major, minor, headers, libraries, programs, uses_libcxx }) => {
            println!("cargo::rerun-if-changed={headers}/llvm/IR/Module.h");
            println!("cargo::rustc-env=LLVM_MAJOR={major}");
            println!("cargo::rustc-env=LLVM_SUPPORTED={supported}");
            println!("cargo::metadata=major={major}");
            println!("cargo::metadata=minor={minor}");
            println!("cargo::metadata=headers={headers}");
            println!("cargo::metadata=libraries={libraries}");
            println!("cargo::metadata=programs={programs}");
            println!("cargo::metadata=libcxx={uses_libcxx}");
        }
        Err(cause) => println!(
            "cargo::error={cause}. Corolith needs LLVM {supported}: run `sudo apt-get install llvm-{preferred}-dev \
             clang-{preferred}`, or set LLVM_CONFIG to the llvm-config of such an installation."
        ),
    }
}

/// The one that `LLVM_CONFIG` names, or else the first on `PATH` that will do.
fn choose() -> Result<Installation, String> {
    if let Ok(program) = std::env::var("LLVM_CONFIG") {
        return examine(&program)?.ok_or(format!("LLVM_CONFIG names {program}, which is not a program"));
    }
    let programs = SUPPORTED.map(|major| format!("llvm-config-{major}"));
    let mut first_fault = None;
    for program in programs.iter().map(String::as_str).chain(["llvm-config"]) {
        match examine(program) {
            Ok(Some(installation)) => return Ok(installation),
            Ok(None) => {}
            Err(fault) => _ = first_fault.get_or_insert(fault),
        }
    }
    Err(first_fault.unwrap_or("no llvm-config is on PATH".into()))
}

/// `None` if there is no such program.
fn examine(program: &str) -> Result<Option<Installation>, String> {
    let questions = ["--version", "--includedir", "--libdir", "--bindir", "--cxxflags"];
    let answers = match Command::new(program).args(questions).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(format!("cannot run {program}: {error}")),
    };
    let [version, headers, libraries, programs, flags] = answers.lines().collect::<Vec<_>>()[..] else {
        return Err(format!("{program} does not answer as llvm-config does"));
    };
    let (major, minor) = match version.split('.').collect::<Vec<_>>()[..] {
        [major, minor, ..] if SUPPORTED.contains(&major) => (major.into(), minor.into()),
        _ => return Err(format!("{program} reports version '{version}'")),
    };
    if !Path::new(headers).join("llvm/IR/Module.h").exists() {
        return Err(format!("LLVM's headers are not in {headers}"));
    }
    Ok(Some(Installation {
        major,
        minor,
        headers: headers.into(),
        libraries: libraries.into(),
        programs: programs.into(),
        uses_libcxx: flags.split_whitespace().any(|flag| flag == "-stdlib=libc++"),
    }))
}
