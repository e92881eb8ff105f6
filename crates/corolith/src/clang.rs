//! Finds a clang that can load the plugin, and runs it for `corolith c++` and `corolith cc`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use crate::llvm::{self, CLANG_PACKAGE, MAJOR};
use crate::{cache, flags, linker};

/// The ways to name the compiler of one language, the first choice first.
pub struct Driver {
    variable: &'static str,
    versioned: &'static str,
    plain: &'static str,
}

pub const CXX: Driver = Driver { variable: "COROLITH_CXX", versioned: llvm::CXX, plain: "clang++" };
pub const CC: Driver = Driver { variable: "COROLITH_CC", versioned: llvm::CC, plain: "clang" };

impl Driver {
    /// Replaces this process with the compiler, so that its output, status and signals are the caller's
    /// to see. Returns only on failure.
    pub fn exec(&self, args: Vec<OsString>) -> Result<ExitCode> {
        let compiler = self.find()?;
        let args = flags::with_options_for_compiler(args);
        // These come first because everything after a `--` is an input file.
        let flags = flags::for_clang(&[], &linker::flags_for(&compiler, &args)?)?;
        let error = Command::new(&compiler).args(flags).args(args).exec();
        Err(error).with_context(|| format!("cannot run {}", compiler.display()))
    }

    /// The compiler's path. Its version is checked, unless its name gives it.
    pub fn find(&self) -> Result<PathBuf> {
        let compiler = self.locate()?;
        if compiler.file_name() != Some(OsStr::new(self.versioned)) {
            cache::remembered(&format!("clang-{MAJOR}"), &compiler, || self.checked_version(&compiler))?;
        }
        Ok(compiler)
    }

    pub fn locate(&self) -> Result<PathBuf> {
        let Self { variable, versioned, plain } = self;
        match env::var_os(variable).filter(|chosen| !chosen.is_empty()) {
            Some(chosen) => which::which(&chosen).ok().with_context(|| {
                format!("{variable} names {}, which is not a program; correct or unset it", chosen.display())
            }),
            None => (which::which(versioned).or_else(|_| which::which(plain)).ok())
                .with_context(|| format!("{versioned} is not on PATH; {}", self.mend())),
        }
    }

    /// The version of `compiler`, if it is a clang that can load the plugin.
    pub fn checked_version(&self, compiler: &Path) -> Result<String> {
        let name = compiler.display();
        let answer = Command::new(compiler).arg("--version").output();
        let answer = answer.with_context(|| format!("cannot run {name}; {}", self.mend()))?.stdout;
        let answer = String::from_utf8_lossy(&answer);
        let version =
            answer.split_once("clang version ").and_then(|(_, rest)| rest.split_whitespace().next());
        let found = match version {
            Some(version) if version.split('.').next() == Some(MAJOR) => return Ok(version.to_owned()),
            Some(version) => format!("clang {version}"),
            None => "not clang".to_owned(),
        };
        bail!("{name} is {found}, but this Corolith is built for clang {MAJOR}; {}", self.mend())
    }

    fn mend(&self) -> String {
        format!("install it with `apt install {CLANG_PACKAGE}`, or set {} to its path", self.variable)
    }
}
