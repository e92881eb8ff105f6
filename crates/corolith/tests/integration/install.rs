//! The packages, `cargo install`, the plugin's cache and `corolith doctor`.

use std::path::{Path, PathBuf};
use std::thread;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::llvm::MAJOR;
use crate::project::{self, CLANG, build_with_cmake, build_with_make};
use crate::support::{COROLITH, Outcome, assert_contains, exhaustive, fixture, plugin, write_script};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        each_package_works_where_it_is_unpacked,
        the_plugins_path_follows_its_contents,
        parallel_first_runs_agree,
        explains_an_unusable_cache,
        explains_another_compiler("clang version 14.0.6", "is clang 14.0.6"),
        explains_another_compiler("g++ 12.2.0", "is not clang"),
        accepts_the_right_clang_under_another_name,
        doctor_passes,
        doctor_explains_a_broken_plugin,
    ];
    if exhaustive() {
        trials.extend(trials![cargo_install_outlives_its_checkout]);
    }
    trials
}

fn each_package_works_where_it_is_unpacked(sh: &Shell) {
    let built = Path::new(COROLITH).parent().unwrap();
    let package =
        cmd!(sh, "bash").arg(fixture("../scripts/package")).env("CARGO_TARGET_DIR", built.join(".."));
    let package = package.args(["--no-build", "--output", ".", "--profile"]).arg(built.file_name().unwrap());
    let printed = package.succeeds().stdout;
    let (deb, tarball) = printed.trim_end().split_once('\n').unwrap();

    assert_keeps_to_debians_policy(sh, deb);
    cmd!(sh, "dpkg-deb --extract {deb} root").succeeds();
    let unpacked = sh.create_dir("unpacked").unwrap();
    cmd!(sh, "tar --extract --strip-components=1 --file {tarball} --directory {unpacked}").succeeds();
    cmd!(sh, "diff --recursive --no-dereference root/usr unpacked").succeeds();

    // A package needs no cache.
    sh.set_var("COROLITH_CACHE_DIR", "/dev/null/cache");
    let work_in = |name: &str, prefix: &Path| {
        let sh = sh.clone();
        sh.change_dir(sh.create_dir(name).unwrap());
        project::prepare(&sh, prefix);
        assert!(plugin_path(&sh).starts_with(prefix));
        sh
    };
    build_with_cmake(&work_in("with-deb", &sh.current_dir().join("root/usr")), &[]);
    let sh = work_in("with-tarball", &unpacked);
    build_with_make(&sh, &["CXXFLAGS=$(shell pkg-config --cflags corolith)"]);
    assert_library_works(&sh);
    assert_aids_work(&sh, &unpacked);
}

fn assert_keeps_to_debians_policy(sh: &Shell, deb: &str) {
    cmd!(sh, "lintian --fail-on error {deb}").succeeds();
    let depends = cmd!(sh, "dpkg-deb --field {deb} Depends").succeeds().stdout;
    assert!(depends.split(',').all(|dependency| dependency.contains(" (>= ")), "{depends}");
    for package in [&format!("clang-{MAJOR}"), &format!("libllvm{MAJOR}"), "libc6", "libstdc++6"] {
        assert_contains(&depends, &format!("{package} ("));
    }
    // The packages of the system that has built it are new enough.
    cmd!(sh, "dpkg-checkbuilddeps -I -d {depends} /dev/stdin").stdin("Source: corolith\n").succeeds();
}

/// With CMake, with pkg-config, and with the flags that the header gives. None names a library of LLVM's.
fn assert_library_works(sh: &Shell) {
    let client = fixture("programs/library/installed");
    cmd!(sh, "cmake -G Ninja -S {client} -B client").succeeds();
    cmd!(sh, "cmake --build client").succeeds();
    project::assert_runs(sh, "client/client");

    let flags = cmd!(sh, "pkg-config --cflags --libs libcorolith").succeeds().stdout;
    let directory = cmd!(sh, "pkg-config --variable=libdir libcorolith").succeeds().stdout;
    let (flags, directory) = (flags.split_whitespace(), directory.trim_end());
    cmd!(sh, "cc {client}/client.c {flags...} -Wl,-rpath,{directory}").succeeds();
    project::assert_runs(sh, "./a.out");

    let include = Path::new(directory).with_file_name("include");
    let header = sh.read_file(include.join("corolith.h")).unwrap();
    let libraries = header.split([' ', ',']).filter(|word| word.starts_with("-l"));
    cmd!(sh, "cc {client}/client.c -I{include} -L{directory} {libraries...} -Wl,-rpath,{directory}")
        .succeeds();
    project::assert_runs(sh, "./a.out");
}

fn assert_aids_work(sh: &Shell, prefix: &Path) {
    let manual = cmd!(sh, "zcat {prefix}/share/man/man1/corolith.1.gz").succeeds().stdout;
    assert_contains(&manual, "corolith\\-doctor");
    let complete =
        "source $0; COMP_WORDS=(corolith doc) COMP_CWORD=1; _corolith corolith doc; echo $COMPREPLY";
    let completed = cmd!(sh, "bash -c {complete} {prefix}/share/bash-completion/completions/corolith");
    assert_eq!(completed.succeeds().stdout, "doctor\n");
    let script = prefix.join("share/corolith/corolith-gdb.py");
    assert_contains(&cmd!(sh, "gdb -nx -batch -x {script} -ex 'help coro'").succeeds().stdout, "coro list");
}

fn cargo_install_outlives_its_checkout(sh: &Shell) {
    let here = sh.current_dir();
    cmd!(sh, "git clone --quiet").arg(fixture("..")).arg("checkout").succeeds();
    // Cargo keeps a checkout of its own in its home, so it gets one that shares only the registry.
    let home = sh.create_dir("cargo").unwrap();
    let real_home =
        PathBuf::from(sh.var("CARGO_HOME").or(sh.var("HOME").map(|home| home + "/.cargo")).unwrap());
    for shared in
        ["registry", "config.toml"].map(|name| real_home.join(name)).iter().filter(|path| path.exists())
    {
        cmd!(sh, "ln -s {shared} {home}").succeeds();
    }
    cmd!(
        sh,
        "cargo install --locked --git file://{here}/checkout --root prefix --target-dir target corolith"
    )
    .env("CARGO_HOME", &home)
    .succeeds();
    cmd!(sh, "rm -r checkout target cargo").succeeds();

    let prefix = here.join("prefix");
    sh.set_var("COROLITH_CACHE_DIR", "");
    sh.set_var("XDG_CACHE_HOME", here.join("cache"));
    project::prepare(sh, &prefix);
    cmd!(sh, "make -j3 'CXX=corolith c++'").succeeds();
    project::assert_runs(sh, "./app");
    assert!(plugin_path(sh).starts_with(here.join("cache/corolith")));
    cmd!(sh, "corolith doctor").succeeds();
    cmd!(sh, "corolith support-files {prefix}").succeeds();
    build_with_cmake(sh, &[]);
}

fn plugin_path(sh: &Shell) -> PathBuf {
    cmd!(sh, "corolith plugin-path").succeeds().stdout.trim_end().into()
}

fn the_plugins_path_follows_its_contents(sh: &Shell) {
    let prefix = project::prepare_with_own_copy(sh, "prefix");
    let first = plugin_path(sh);
    cmd!(sh, "touch prefix/bin/libcorolith_plugin.so").succeeds();
    assert_eq!(plugin_path(sh), first);

    sh.remove_path(&first).unwrap();
    assert_eq!(plugin_path(sh), first);
    project::replace_plugin(sh, &prefix);
    cmd!(sh, "cmp prefix/bin/libcorolith_plugin.so").arg(plugin_path(sh)).succeeds();
    cmd!(sh, "cmp {first}").arg(plugin()).succeeds();
}

fn parallel_first_runs_agree(sh: &Shell) {
    project::prepare_with_own_copy(sh, "prefix");
    let start = |_| {
        let sh = sh.clone();
        thread::spawn(move || {
            let path = plugin_path(&sh);
            cmd!(sh, "cmp {path}").arg(plugin()).succeeds();
            path
        })
    };
    let paths = [(); 8].map(start).map(|run| run.join().unwrap());
    assert!(paths.iter().all(|path| *path == paths[0]), "{paths:?}");
    assert_eq!(sh.read_dir(paths[0].parent().unwrap()).unwrap(), paths[..1]);
}

fn explains_an_unusable_cache(sh: &Shell) {
    let printed = cmd!(sh, "{COROLITH} flags").env("COROLITH_CACHE_DIR", "/dev/null/cache").exits_with(1);
    assert_contains(&printed.stderr, "cannot write /dev/null/cache/");
    assert_contains(&printed.stderr, "set COROLITH_CACHE_DIR");
}

fn explains_another_compiler(sh: &Shell, version: &str, expected: &str) {
    write_script(sh, "clang++", &format!("echo {version}"));
    sh.set_var("PATH", sh.current_dir());
    let expected =
        format!("clang++ {expected}, but this Corolith is built for clang {MAJOR}; install it with");
    assert_contains(&cmd!(sh, "{COROLITH} c++ app.cpp").exits_with(1).stderr, &expected);
    assert_contains(&cmd!(sh, "{COROLITH} doctor").exits_with(1).stdout, &expected);
}

fn accepts_the_right_clang_under_another_name(sh: &Shell) {
    cmd!(sh, "ln -s").arg(which::which(CLANG).unwrap()).arg("clang++").succeeds();
    let version = |compiler| cmd!(sh, "{COROLITH} c++ --version").env("COROLITH_CXX", compiler);
    assert_contains(&version("./clang++").succeeds().stdout, &format!("clang version {MAJOR}."));
    assert_contains(&version("./absent").exits_with(1).stderr, "COROLITH_CXX names ./absent");
}

fn doctor_passes(sh: &Shell) {
    let printed = cmd!(sh, "{COROLITH} doctor").succeeds().stdout;
    for check in ["compiler", "plugin", "library", "trial"] {
        assert_contains(&printed, &format!("ok      {check}: "));
    }
}

fn doctor_explains_a_broken_plugin(sh: &Shell) {
    project::prepare_with_own_copy(sh, "prefix");
    sh.write_file("prefix/bin/libcorolith_plugin.so", "not a library").unwrap();
    let printed = cmd!(sh, "corolith doctor").exits_with(1).stdout;
    assert_contains(&printed, "FAILED  library: cannot load the plugin; rebuild it");
    assert_contains(&printed, "FAILED  trial: clang fails with the plugin; build Corolith with LLVM_CONFIG");
}
