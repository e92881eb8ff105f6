//! The command, apart from `lower`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::project;
use crate::support::{COROLITH, Outcome, assert_contains, plugin, write_script};

pub fn trials() -> Vec<Trial> {
    trials![
        describes_itself,
        rejects_an_unknown_subcommand,
        starts_without_llvm,
        finds_the_plugin_through_a_symlink,
        explains_a_missing_plugin,
        explains_a_missing_clang,
        keeps_a_new_cache_private,
        repairs_the_plugin_in_the_cache,
        explains_a_plugin_that_is_cut_short,
        passes_arguments_on_untouched("c++", "clang++-22"),
        passes_arguments_on_untouched("cc", "clang-22"),
        passes_on_output_and_status,
        adds_no_unused_argument("c++", "main.cpp"),
        adds_no_unused_argument("cc", "main.c"),
    ]
}

fn describes_itself(sh: &Shell) {
    let help = cmd!(sh, "{COROLITH} --help").succeeds().stdout;
    for subcommand in ["plugin-path", "c++", "cc", "lower"] {
        assert_contains(&help, &format!("\n  {subcommand} "));
    }
    let version = cmd!(sh, "{COROLITH} --version").succeeds().stdout;
    assert_eq!(version, format!("corolith {}\n", env!("CARGO_PKG_VERSION")));
}

fn rejects_an_unknown_subcommand(sh: &Shell) {
    let printed = cmd!(sh, "{COROLITH} raise").exits_with(2);
    assert_contains(&printed.stderr, "Usage:");
}

fn starts_without_llvm(sh: &Shell) {
    let printed = cmd!(sh, "llvm-readelf-22 --needed-libs {COROLITH}").succeeds();
    assert_contains(&printed.stdout, "libc.so");
    assert!(!printed.stdout.contains("libLLVM"), "{}", printed.stdout);
}

fn finds_the_plugin_through_a_symlink(sh: &Shell) {
    symlink(COROLITH, sh.current_dir().join("link")).unwrap();
    let printed = cmd!(sh, "./link plugin-path").succeeds().stdout;
    assert_eq!(printed, format!("{}\n", plugin()));
    let plugin = Path::new(plugin());
    assert!(plugin.is_absolute() && plugin.is_file());
}

fn explains_a_missing_plugin(sh: &Shell) {
    // Another process makes the copy, for the reason given at `write_script`.
    cmd!(sh, "cp {COROLITH} alone").succeeds();
    for subcommand in ["plugin-path", "c++", "cc", "lower"] {
        let printed = cmd!(sh, "./alone {subcommand}").exits_with(1);
        assert_contains(&printed.stderr, "libcorolith_plugin.so");
        assert_contains(&printed.stderr, "cargo build");
        assert_eq!(printed.stdout, "");
    }
}

fn explains_a_missing_clang(sh: &Shell) {
    let without_clang = cmd!(sh, "{COROLITH} c++ app.cpp").env("PATH", sh.current_dir());
    assert_contains(&without_clang.exits_with(1).stderr, "apt install clang-22");
}

fn keeps_a_new_cache_private(sh: &Shell) {
    let mode = |path: &str| fs::metadata(sh.current_dir().join(path)).unwrap().mode() & 0o777;
    let fill =
        || cmd!(sh, "sh -c 'umask 022; exec \"$0\" plugin-path' {COROLITH}").env("COROLITH_CACHE_DIR", "");
    fill().env("XDG_CACHE_HOME", sh.current_dir().join("caches")).succeeds();
    assert_eq!([mode("caches"), mode("caches/corolith")], [0o700; 2]);

    cmd!(sh, "mkdir --mode=755 shared").succeeds();
    let plugin = fill().env("COROLITH_CACHE_DIR", "shared").succeeds().stdout;
    let (directory, _) = plugin.rsplit_once('/').unwrap();
    assert_eq!([mode("shared"), mode(directory), mode(plugin.trim_end())], [0o755, 0o755, 0o644]);
}

fn repairs_the_plugin_in_the_cache(sh: &Shell) {
    sh.set_var("COROLITH_CACHE_DIR", sh.current_dir().join("cache"));
    let path = || cmd!(sh, "{COROLITH} plugin-path").succeeds().stdout.trim_end().to_owned();
    let cached = path();
    cmd!(sh, "truncate --size=100000 {cached}").succeeds();
    cmd!(sh, "{COROLITH} doctor").succeeds();
    // Damage need not change the size.
    cmd!(sh, "dd if=/dev/zero of={cached} count=1 conv=notrunc").succeeds();
    assert_eq!(path(), cached);
    cmd!(sh, "cmp {cached}").arg(plugin()).succeeds();
}

fn explains_a_plugin_that_is_cut_short(sh: &Shell) {
    project::prepare_with_own_copy(sh, "prefix");
    cmd!(sh, "truncate --size=100000 prefix/bin/libcorolith_plugin.so").succeeds();
    assert_contains(&cmd!(sh, "corolith doctor").exits_with(1).stdout, "cut short");
    assert_contains(&cmd!(sh, "corolith lower").stdin("").exits_with(1).stderr, "cut short");
}

fn passes_arguments_on_untouched(sh: &Shell, subcommand: &str, driver: &str) {
    write_script(sh, driver, r#"printf '%s\n' "$@" > arguments"#);
    for first in ["--help", "--version", "--"] {
        let arguments = [first.as_bytes(), b"", b"two words", b"--", b"caf\xe9.c"];
        cmd!(sh, "{COROLITH} {subcommand}")
            .args(arguments.map(OsStr::from_bytes))
            .env("PATH", sh.current_dir())
            .succeeds();
        let recorded = fs::read(sh.current_dir().join("arguments")).unwrap();
        let text = String::from_utf8_lossy(&recorded);
        assert_contains(&text, &format!("-fpass-plugin={}\n", plugin()));
        let expected = [b"\n", &arguments.join(&b'\n')[..], b"\n"].concat();
        assert!(recorded.ends_with(&expected), "{text}");
    }
}

fn passes_on_output_and_status(sh: &Shell) {
    let version = cmd!(sh, "{COROLITH} c++ --version").succeeds().stdout;
    assert_contains(&version, "clang version 22.");
    let compile = cmd!(sh, "{COROLITH} cc -x c -c -").stdin("#error on purpose");
    assert_contains(&compile.exits_with(1).stderr, "error: on purpose");
}

fn adds_no_unused_argument(sh: &Shell, subcommand: &str, source: &str) {
    sh.write_file(source, "int main(void) { return 0; }\n").unwrap();
    let steps: [&[&str]; 6] = [
        &["-E", source],
        &["-M", source],
        &["-fsyntax-only", source],
        &["-S", "--", source],
        &["-c", "main.s"],
        &["main.o"],
    ];
    for step in steps {
        let printed = cmd!(sh, "{COROLITH} {subcommand} -Werror {step...}").succeeds();
        assert_eq!(printed.stderr, "");
    }
    cmd!(sh, "./a.out").succeeds();
}
