//! Runs a few of Csmith's programs through the plugin, and checks that the search can fail.

use corolith_fuzz::csmith::{Judge, Verdict};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

const SEEDS: Range<u64> = 0..6;

fn plugin() -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_corolith-csmith")).with_file_name("libcorolith_plugin.so")
}

/// A judge whose clang gets `flags`, in shell syntax, in each build with the plugin.
fn judge_with(flags: &str, directory: &Path) -> Judge {
    let clang = corolith_version::tool("clang++");
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *-fpass-plugin=*) exec {clang} \"$@\" {flags};; esac\nexec {clang} \"$@\"\n"
    );
    let (text, compiler) = (directory.join("script"), directory.join("clang"));
    fs::write(&text, script).unwrap();
    // A file that this process has written may still be open in another thread's child, and then cannot run.
    assert!(Command::new("install").args([&text, &compiler]).status().unwrap().success());
    Judge::new(compiler.to_str().unwrap(), Some(plugin())).unwrap()
}

#[test]
fn programs_agree_and_reach_every_stage() {
    let directory = tempfile::tempdir().unwrap();
    let remarks = directory.path().join("remarks");
    let judge = judge_with(&format!("-Rpass=corolith 2>>'{}'", remarks.display()), directory.path());
    for seed in SEEDS {
        let verdict = judge.judge(seed).unwrap();
        assert!(matches!(verdict, Verdict::Agreed), "seed {seed}: {verdict:?}");
    }
    let remarks = fs::read_to_string(remarks).unwrap();
    for stage in ["Split '", "' elided in '", "' fused into '"] {
        assert!(remarks.contains(stage), "no `{stage}` in:\n{remarks}");
    }
}

#[test]
fn a_wrong_checksum_fails_and_gives_the_source() {
    let directory = tempfile::tempdir().unwrap();
    let verdict = judge_with("-Dcrc32_gentab=++checksum,crc32_gentab", directory.path()).judge(0).unwrap();
    let Verdict::Failed { symptom, source } = verdict else { panic!("{verdict:?}") };
    assert!(symptom.contains("instead of `checksum "), "{symptom}");
    assert!(source.contains("RUN(func_1());"), "{source}");
}
