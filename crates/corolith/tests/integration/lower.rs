//! `corolith lower`.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::{
    ALL_LEVELS, COROLITH, Outcome, assert_contains, assert_ir_passes, assert_lowered, fixture, front_end_ir,
};

const SAMPLE: &str = "cases/ir-array-alloca-constant.ll";
const UNDEFINED_VALUE: &str = "define i32 @f() {\nentry:\n  ret i32 %missing\n}\n";
const USE_BEFORE_DEFINITION: &str =
    "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %a\n}\n";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        uses_the_standard_streams,
        reads_and_writes_bitcode,
        elides_what_the_plugin_elides,
        takes_a_level_in_either_spelling,
        locates_a_parse_error,
        reports_ir_that_does_not_verify,
        reports_truncated_bitcode,
        reports_files_that_it_cannot_open,
        replaces_a_file_and_keeps_its_permissions,
        gives_a_new_file_the_usual_permissions,
        writes_through_symlinks,
        writes_to_devices,
        writes_to_the_file_behind_dev_stdout,
        stops_quietly_at_a_closed_pipe,
    ];
    for level in ALL_LEVELS {
        trials.extend(trials![makes_a_working_program(level)]);
    }
    trials
}

/// Lowers a small module that has a coroutine.
fn lower_sample(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "{COROLITH} lower").arg(fixture(SAMPLE))
}

fn mode(sh: &Shell, file: &str) -> u32 {
    let metadata = fs::metadata(sh.current_dir().join(file)).unwrap();
    metadata.permissions().mode() & 0o777
}

fn makes_a_working_program(sh: &Shell, level: &str) {
    let ir = front_end_ir(sh, &fixture("programs/medley.cpp"), level);
    sh.write_file("in.ll", ir).unwrap();
    let printed = cmd!(sh, "{COROLITH} lower in.ll {level} -o out.ll").succeeds();
    assert_eq!(printed.stdout + &printed.stderr, "");
    assert_ir_passes(sh, &sh.read_file("out.ll").unwrap(), None);
}

fn elides_what_the_plugin_elides(sh: &Shell) {
    let tasks = format!("-O2 -include {}", fixture("programs/deferred/tasks.cpp").display());
    let ir = front_end_ir(sh, &fixture("programs/deferred/main.cpp"), &tasks);
    sh.write_file("in.ll", ir).unwrap();
    cmd!(sh, "{COROLITH} lower in.ll -O2 -o out.bc").succeeds();
    cmd!(sh, "clang++-22 out.bc").succeeds();
    assert_eq!(cmd!(sh, "./a.out").succeeds().stdout, "0 allocations\nok\n");
}

fn uses_the_standard_streams(sh: &Shell) {
    let ir = sh.read_file(fixture(SAMPLE)).unwrap();
    for arguments in [&[][..], &["-"], &["-", "-o", "-"]] {
        let lower = cmd!(sh, "{COROLITH} lower {arguments...}").stdin(&ir);
        assert_lowered(&lower.succeeds().stdout);
    }
    let lower = cmd!(sh, "{COROLITH} lower").stdin(UNDEFINED_VALUE);
    assert_contains(&lower.exits_with(1).stderr, "<stdin>:3:11: error: ");
}

fn reads_and_writes_bitcode(sh: &Shell) {
    let sample = fixture(SAMPLE);
    cmd!(sh, "llvm-as-22 {sample} -o in.bc").succeeds();
    assert_lowered(&cmd!(sh, "{COROLITH} lower in.bc").succeeds().stdout);
    cmd!(sh, "{COROLITH} lower in.bc -o out.bc").succeeds();
    assert_lowered(&cmd!(sh, "llvm-dis-22 out.bc -o -").succeeds().stdout);
}

fn takes_a_level_in_either_spelling(sh: &Shell) {
    let lowered = |level: &[&str]| lower_sample(sh).args(level).succeeds().stdout;
    assert_eq!(lowered(&["-O2"]), lowered(&["-O", "2"]));
    assert_eq!(lowered(&["-O0"]), lowered(&[]));
    let printed = lower_sample(sh).arg("-O4").exits_with(2);
    assert_contains(&printed.stderr, "0, 1, 2, 3, s, z");
}

#[track_caller]
fn assert_rejected(sh: &Shell, name: &str, input: &[u8], prefix: &str) {
    sh.write_file(name, input).unwrap();
    sh.write_file("out.ll", "precious").unwrap();
    let printed = cmd!(sh, "{COROLITH} lower {name} -o out.ll").exits_with(1);
    assert!(printed.stderr.starts_with(prefix), "{}", printed.stderr);
    assert_contains(&printed.stderr, "error: ");
    assert_eq!(sh.read_file("out.ll").unwrap(), "precious");
    assert_eq!(sh.read_dir(".").unwrap().len(), 2, "a file was left behind");
}

fn locates_a_parse_error(sh: &Shell) {
    let input = UNDEFINED_VALUE.as_bytes();
    assert_rejected(sh, "bad.ll", input, "bad.ll:3:11: error: ");
}

fn reports_ir_that_does_not_verify(sh: &Shell) {
    assert_rejected(sh, "bad.ll", USE_BEFORE_DEFINITION.as_bytes(), "bad.ll:");
}

fn reports_truncated_bitcode(sh: &Shell) {
    assert_rejected(sh, "bad.bc", b"BC\xc0\xde\x35\x14\0\0", "bad.bc:");
}

fn reports_files_that_it_cannot_open(sh: &Shell) {
    let printed = cmd!(sh, "{COROLITH} lower absent.ll").exits_with(1);
    assert_contains(&printed.stderr, "cannot read absent.ll");
    let printed = lower_sample(sh).args(["-o", "absent/out.ll"]).exits_with(1);
    assert_contains(&printed.stderr, "cannot write absent/out.ll");
}

fn replaces_a_file_and_keeps_its_permissions(sh: &Shell) {
    let output = sh.current_dir().join("out.ll");
    fs::write(&output, "llvm.coro.stale\n".repeat(10_000)).unwrap();
    fs::set_permissions(&output, Permissions::from_mode(0o660)).unwrap();
    lower_sample(sh).args(["-o", "out.ll"]).succeeds();
    assert_lowered(&sh.read_file("out.ll").unwrap());
    assert_eq!(mode(sh, "out.ll"), 0o660);
}

fn gives_a_new_file_the_usual_permissions(sh: &Shell) {
    sh.write_file("usual", "").unwrap();
    lower_sample(sh).args(["-o", "out.ll"]).succeeds();
    assert_eq!(mode(sh, "out.ll"), mode(sh, "usual"));
}

fn writes_through_symlinks(sh: &Shell) {
    sh.write_file("existing.ll", "old").unwrap();
    let links = sh.create_dir("links").unwrap();
    for target in ["existing.ll", "absent.ll"] {
        let link = links.join(target);
        symlink(format!("../{target}"), &link).unwrap();
        lower_sample(sh).arg("-o").arg(&link).succeeds();
        assert!(link.is_symlink());
        assert_lowered(&sh.read_file(target).unwrap());
    }
}

fn writes_to_devices(sh: &Shell) {
    let lower_to = |device| lower_sample(sh).args(["-o", device]);
    assert_eq!(lower_to("/dev/null").succeeds().stdout, "");
    assert_lowered(&lower_to("/dev/stdout").succeeds().stdout);
    assert_contains(&lower_to("/dev/full").exits_with(1).stderr, "cannot write");
}

fn writes_to_the_file_behind_dev_stdout(sh: &Shell) {
    let mut file = File::create_new(sh.current_dir().join("redirected")).unwrap();
    let status = Command::from(lower_sample(sh).args(["-o", "/dev/stdout"]))
        .stdout(file.try_clone().unwrap())
        .status();
    assert!(status.unwrap().success());
    let mut written = String::new();
    file.rewind().unwrap();
    file.read_to_string(&mut written).unwrap();
    assert_lowered(&written);
}

fn stops_quietly_at_a_closed_pipe(sh: &Shell) {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let output = Command::from(lower_sample(sh)).stdout(writer).output();
    let output = output.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
}
