//! Compiles and links one variant of one program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, SectionKind};

use crate::packages::Packages;
use crate::process;
use crate::remarks::{self, Frames};
use crate::suite::Program;
use crate::variant::Variant;

pub const CLANG: &str = "clang++-22";

pub struct Builder {
    pub level: String,
    pub plugin: PathBuf,
    pub packages: PathBuf,
    pub output: PathBuf,
}

pub struct Build {
    pub executable: PathBuf,
    pub frames: Option<Frames>,
    pub code_bytes: u64,
}

impl Builder {
    pub fn build(
        &self,
        program: &Program,
        packages: &Packages,
        variant: Variant,
        source: &Path,
    ) -> Result<Build> {
        let stem = format!("{}.{variant}", program.name);
        let object = self.output.join(format!("{stem}.o"));
        let executable = self.output.join(stem);
        let drive = |input: &Path, output: &Path| {
            let mut command = self.driver(packages, variant);
            // The program's flags come last: they override `-std`, and libraries follow their user.
            command.arg(input).arg("-o").arg(output).args(&program.flags);
            command
        };

        let compiled = process::run(drive(source, &object).arg("-c").args(self.lowering_flags(variant)))?;
        process::run(&mut drive(&object, &executable))?;
        Ok(Build {
            executable,
            frames: remarks::frames(&compiled.stderr),
            code_bytes: code_bytes(&object).with_context(|| format!("cannot read {}", object.display()))?,
        })
    }

    /// The compiler, with the flags that compiling and linking share.
    fn driver(&self, packages: &Packages, variant: Variant) -> Command {
        let gcc = packages.gcc();
        let mut command;
        if variant == Variant::Gcc {
            command = Command::new(gcc.map_or("g++".into(), |gcc| gcc.driver));
        } else {
            command = Command::new(CLANG);
            command.arg("-Qunused-arguments");
            command.args(gcc.map(|gcc| format!("--gcc-install-dir={}", gcc.install_directory.display())));
        }
        command.arg("-std=c++20").arg(format!("-O{}", self.level)).args(packages.search_flags());
        command
    }

    fn lowering_flags(&self, variant: Variant) -> Vec<String> {
        const STOCK_REMARKS: &str = "-Rpass=coro-split";
        match variant {
            Variant::Stock => vec![STOCK_REMARKS.into()],
            Variant::Elidable => vec![STOCK_REMARKS.into(), "-DELIDABLE".into()],
            Variant::Corolith => {
                vec!["-Rpass=corolith".into(), format!("-fpass-plugin={}", self.plugin.display())]
            }
            Variant::Gcc | Variant::ByHand => Vec::new(),
        }
    }
}

/// Sums `.text` and the sections of their own that inline functions and cold code get.
pub fn code_bytes(object: &Path) -> Result<u64> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(bytes.as_slice())?;
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    Ok(code.map(|section| section.size()).sum())
}
