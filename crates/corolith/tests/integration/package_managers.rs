//! The lines that the guide gives for Bazel, Conan and vcpkg, on `tests/project`. None of them goes online.
//!
//! Debian has no usable package of any of them, so these tests run under `scripts/test-package-managers`.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::project::{self, CLANG, assert_runs, from_the_guide, put_on_path};
use crate::support::{Outcome, assert_contains};

/// Where the script has put the tools.
static TOOLS: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| env::var_os("COROLITH_TEST_PACKAGE_MANAGERS").map(PathBuf::from));

pub fn trials() -> Vec<Trial> {
    if TOOLS.is_none() {
        return Vec::new();
    }
    trials![bazel_builds, conan_reuses_only_this_plugins_binary, vcpkg_reuses_only_this_plugins_binary]
}

fn fetched(path: &str) -> PathBuf {
    TOOLS.as_ref().unwrap().join(path)
}

/// Runs the guide's block that has `words`, with `more` arguments on its last line. Returns all that it prints.
fn run_from_the_guide(sh: &Shell, words: &str, more: &str) -> String {
    let script = format!("{} {more} 2>&1", from_the_guide(sh, words).trim_end());
    cmd!(sh, "bash -e -c {script}").succeeds().stdout
}

fn bazel_builds(sh: &Shell) {
    project::prepare_with_own_copy(sh, "prefix");
    put_on_path(sh, &fetched("bazel/bin"));
    sh.set_var("JAVA_HOME", fetched("bazel/lib/jvm"));
    // Bazel loads its rules for Python even where nothing uses them, and Debian has none.
    let python = sh.create_dir("rules_python").unwrap();
    sh.write_file(python.join("WORKSPACE"), "").unwrap();
    sh.write_file(python.join("python/BUILD"), "").unwrap();
    sh.write_file(python.join("python/defs.bzl"), "def py_binary(**_): pass\ndef py_test(**_): pass\n")
        .unwrap();
    let (output, rules) = (sh.current_dir().join("output"), fetched("rules/usr/share/bazel"));
    let settings = format!(
        "startup --batch --output_base={output:?}
        build --noenable_bzlmod --experimental_repository_disable_download
        build --override_repository=rules_cc={rules:?}/rules/cc
        build --override_repository=bazel_skylib={rules:?}/tools/skylib
        build --override_repository=rules_python={python:?}"
    );
    sh.write_file(".bazelrc", settings).unwrap();

    run_from_the_guide(sh, "bazel build", "");
    assert_runs(sh, "bazel-bin/app");
    // Or the directory could not be removed.
    cmd!(sh, "chmod -R u+w {output}").succeeds();
}

/// Enters the directory that has the recipes, and returns Corolith's prefix.
fn prepare_packaged(sh: &Shell) -> PathBuf {
    // The prefix gets the tools' caches too, which must not be taken for sources.
    sh.change_dir(sh.create_dir("project").unwrap());
    let prefix = project::prepare_with_own_copy(sh, "../prefix");
    sh.change_dir("packaged");
    prefix
}

fn conan_reuses_only_this_plugins_binary(sh: &Shell) {
    let prefix = prepare_packaged(sh);
    put_on_path(sh, &fetched("conan/bin"));
    sh.set_var("CONAN_HOME", prefix.join("conan"));
    cmd!(sh, "conan profile detect").env("CC", CLANG).succeeds();
    sh.write_file("corolith", from_the_guide(sh, "[conf]")).unwrap();
    let create = || run_from_the_guide(sh, "conan create", "--no-remote");

    let printed = create();
    let (_, package) = printed.split_once("Package folder ").unwrap();
    assert_runs(sh, &format!("{}/tools/app", package.lines().next().unwrap()));
    assert_contains(&create(), "numbers/1.0: Already installed");
    project::replace_plugin(sh, &prefix);
    assert_contains(&create(), "Building CXX");
}

fn vcpkg_reuses_only_this_plugins_binary(sh: &Shell) {
    let prefix = prepare_packaged(sh);
    put_on_path(sh, &fetched("vcpkg/bin"));
    sh.set_var("VCPKG_ROOT", fetched("vcpkg/share/vcpkg"));
    sh.set_var("VCPKG_DEFAULT_BINARY_CACHE", sh.create_dir(prefix.join("binaries")).unwrap());
    sh.set_var("VCPKG_DISABLE_METRICS", "1");
    sh.set_var("VCPKG_FORCE_SYSTEM_BINARIES", "1");
    sh.write_file("triplets/x64-linux-corolith.cmake", from_the_guide(sh, "VCPKG_CXX_FLAGS")).unwrap();
    let compiles = || {
        sh.remove_path("vcpkg_installed").unwrap();
        let printed = run_from_the_guide(sh, "vcpkg install", "--overlay-ports=ports --no-downloads");
        assert_runs(sh, "vcpkg_installed/x64-linux-corolith/tools/app");
        printed.contains("Building numbers")
    };
    assert!(compiles());
    assert!(!compiles());
    project::replace_plugin(sh, &prefix);
    assert!(compiles());
}
