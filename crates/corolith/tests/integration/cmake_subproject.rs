//! The root's `CMakeLists.txt`: `tests/project` builds Corolith itself, with nothing installed.
//!
//! A release build takes minutes, so only the exhaustive run has the real cargo.

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::llvm::MAJOR;
use crate::project::{self, OBJECTS, assert_runs, from_the_guide, recompiled_by_cmake, unwrapped};
use crate::support::{COROLITH, Outcome, assert_contains, exhaustive, fixture, plugin, write_script};

const SOURCE_OF_PLUGIN: &str = "crates/corolith-plugin/src/lib.rs";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        follows_the_source(Way::FetchContent, "Ninja"),
        follows_the_source(Way::Subdirectory, "Unix Makefiles"),
        builds_for_the_compilers_llvm,
        explains_what_stops_it,
    ];
    if exhaustive() {
        trials.extend(trials![builds_from_nothing]);
    }
    trials
}

#[derive(Clone, Copy, Debug)]
enum Way {
    FetchContent,
    Subdirectory,
}

/// Lays out the project with Corolith's source, and returns where the build will read that source.
fn prepare(sh: &Shell, way: Way) -> &'static str {
    let here = sh.current_dir();
    project::prepare(sh, &here);
    let files = ["CMakeLists.txt", "Cargo.lock", "Cargo.toml", "cmake", "crates", "examples", "share"];
    let copy = sh.create_dir("third party/corolith").unwrap();
    cmd!(sh, "cp -r -t {copy}").args(files.map(|file| fixture("..").join(file))).succeeds();

    let (lines, source) = match way {
        Way::FetchContent => {
            let git = || cmd!(sh, "git -C {copy} -c user.name=test -c user.email=test@example.invalid");
            git().arg("init").succeeds();
            git().args(["add", "."]).succeeds();
            git().args(["commit", "--message=Add Corolith"]).succeeds();
            let commit = git().args(["rev-parse", "HEAD"]).succeeds().stdout;
            let lines = from_the_guide(sh, "FetchContent_Declare").replace("COMMIT", commit.trim_end());
            (lines.replace("URL", &format!("{copy:?}")), "build/_deps/corolith-src")
        }
        // The target must reach the directory above the one that adds it.
        Way::Subdirectory => {
            sh.write_file("third party/CMakeLists.txt", "add_subdirectory(corolith)").unwrap();
            let lines =
                "add_subdirectory(\"third party\")\ntarget_link_libraries(app PRIVATE Corolith::plugin)";
            (lines.to_owned(), "third party/corolith")
        }
    };
    let start = "cmake_minimum_required(VERSION 3.16)\nproject(numbers CXX)\nset(CMAKE_CXX_STANDARD 20)\n\
                 add_executable(app count.cpp main.cpp squares.cpp)";
    sh.write_file("CMakeLists.txt", format!("{start}\n{lines}\n")).unwrap();
    source
}

/// Puts a `cargo` on the path that notes its environment, and delivers what this test run has built. It appends a
/// source file to the plugin, so that a change to the one changes the other.
fn stand_in_for_cargo(sh: &Shell) {
    let here = sh.current_dir();
    let script = format!(
        r#"set -e
        env >'{environment}'
        while [ "$1" != --target-dir ]; do shift; done
        mkdir -p "$2/release"
        cat '{plugin}' {SOURCE_OF_PLUGIN} >"$2/libcorolith_plugin.so"
        install --compare -t "$2/release" '{COROLITH}' "$2/libcorolith_plugin.so""#,
        environment = here.join("cargo.env").display(),
        plugin = plugin(),
    );
    sh.create_dir("bin").unwrap();
    write_script(sh, "bin/cargo", &script);
}

fn configure<'a>(sh: &'a Shell, generator: &str) -> Cmd<'a> {
    cmd!(sh, "cmake -G {generator} -S . -B build").env_remove("LLVM_CONFIG")
}

fn follows_the_source(sh: &Shell, way: Way, generator: &str) {
    let source = prepare(sh, way);
    stand_in_for_cargo(sh);
    // The user's cache plays no part.
    sh.set_var("COROLITH_CACHE_DIR", "/dev/null/cache");
    configure(sh, generator).arg("-DCorolith_OPTIONS=alloca-allocator=valloc").succeeds();
    assert_eq!(recompiled_by_cmake(sh), OBJECTS.len());
    assert_runs(sh, "build/app");
    assert_contains(&cmd!(sh, "nm build/app").succeeds().stdout, "valloc");

    sh.remove_path("cargo.env").unwrap();
    assert_eq!(recompiled_by_cmake(sh), 0);
    assert!(!sh.path_exists("cargo.env"), "cargo has run again");
    sh.write_file(format!("{source}/{SOURCE_OF_PLUGIN}"), "changed").unwrap();
    assert_eq!(recompiled_by_cmake(sh), OBJECTS.len());
}

fn builds_for_the_compilers_llvm(sh: &Shell) {
    prepare(sh, Way::Subdirectory);
    stand_in_for_cargo(sh);
    configure(sh, "Ninja").env("CXX", "clang++-19").env("CXXFLAGS", "-DFOR_THE_PROJECT").succeeds();
    let environment = sh.read_file("cargo.env").unwrap();
    let llvm_config = environment.lines().find_map(|line| line.strip_prefix("LLVM_CONFIG=")).unwrap();
    let version = cmd!(sh, "{llvm_config} --version").succeeds().stdout;
    assert!(version.starts_with("19."), "{llvm_config} is {version}");
    assert!(!environment.contains("FOR_THE_PROJECT"), "the project's flags have reached cargo");
}

fn explains_what_stops_it(sh: &Shell) {
    let source = prepare(sh, Way::Subdirectory);
    stand_in_for_cargo(sh);
    let assert_fails = |command: Cmd, expected: &str| {
        assert_contains(&unwrapped(&command.exits_with(1).stderr), expected);
    };
    assert_fails(cmd!(sh, "cmake -S {source} -B alone"), "is for add_subdirectory and FetchContent");
    assert_fails(cmd!(sh, "cmake -S . -B gnu").env("CXX", "g++"), "g++ is GNU ");

    let with = |setting| configure(sh, "Ninja").args(["-UCorolith_*", setting]);
    write_script(sh, "bin/old-llvm-config", "echo 14.0.6");
    assert_fails(with("-DCorolith_LLVM_CONFIG=old-llvm-config"), &format!("apt install llvm-{MAJOR}-dev"));
    assert_fails(with("-DCorolith_CARGO=/bin/false"), "could not build Corolith");
    assert_fails(with("-DCorolith_OPTIONS=colour=red"), "unknown option 'colour'");
}

fn builds_from_nothing(sh: &Shell) {
    prepare(sh, Way::FetchContent);
    configure(sh, "Ninja").succeeds();
    assert_eq!(recompiled_by_cmake(sh), OBJECTS.len());
    assert_runs(sh, "build/app");
    cmd!(sh, "cmake build").succeeds();
    assert_eq!(recompiled_by_cmake(sh), 0);
}
