//! Compiles the C++ bridge against the installed LLVM headers.

use std::path::Path;
use std::process::Command;

const DEFAULT: &str = "22";
const SUPPORTED: [&str; 2] = ["21", DEFAULT];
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

fn main() {
    println!("cargo::rerun-if-changed=bridge");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let supported = SUPPORTED.join(" or ");
    match locate() {
        Ok(Installation { major, headers, libraries }) => {
            println!("cargo::rustc-env=LLVM_MAJOR={major}");
            println!("cargo::rustc-env=LLVM_SUPPORTED={supported}");
            println!("cargo::metadata=major={major}");
            // For `corolith-link`. A search path alone links nothing into the plugin.
            println!("cargo::rustc-link-search=native={libraries}");
            compile(&headers);
        }
        Err(cause) => println!(
            "cargo::error={cause}. Corolith needs LLVM {supported}: run `sudo apt-get install llvm-{DEFAULT}-dev \
             clang-{DEFAULT}`, or set LLVM_CONFIG to the llvm-config of such an installation."
        ),
    }
}

struct Installation {
    major: &'static str,
    headers: String,
    libraries: String,
}

fn locate() -> Result<Installation, String> {
    let program = std::env::var("LLVM_CONFIG").unwrap_or(format!("llvm-config-{DEFAULT}"));
    let ask = |question: &str| match Command::new(&program).arg(question).output() {
        Ok(answer) => Ok(String::from_utf8_lossy(&answer.stdout).trim().to_owned()),
        Err(error) => Err(format!("cannot run {program}: {error}")),
    };
    let version = ask("--version")?;
    let Some(major) = SUPPORTED.into_iter().find(|&major| version.split('.').next() == Some(major)) else {
        return Err(format!("{program} reports version '{version}'"));
    };
    let headers = ask("--includedir")?;
    match Path::new(&headers).join("llvm/IR/Module.h").exists() {
        true => Ok(Installation { major, headers, libraries: ask("--libdir")? }),
        false => Err(format!("LLVM's headers are not in {headers}")),
    }
}

fn compile(headers: &str) {
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-isystem", headers, "-fno-exceptions", "-fno-rtti", "-fvisibility=hidden"])
        .define("NDEBUG", None)
        .debug(false)
        .opt_level(1)
        .files(BRIDGE.map(|name| format!("bridge/{name}.cpp")))
        .compile("corolith-bridge");
}
