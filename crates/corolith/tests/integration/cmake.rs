//! The installed CMake package, on `tests/project`.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::llvm::tool;
use crate::project::{
    self, CLANG, OBJECTS, build_with_cmake, from_the_guide, install, recompiled_by_cmake, unwrapped,
};
use crate::support::{Outcome, assert_contains};

pub fn trials() -> Vec<Trial> {
    trials![
        follows_options_and_a_new_plugin,
        refills_a_deleted_cache,
        gives_the_linker_the_plugin_for_a_deferred_split,
        options_suit_assembly_and_saved_temporaries,
        explains_another_compiler,
        honours_versions_and_ranges,
    ]
}

fn follows_options_and_a_new_plugin(sh: &Shell) {
    let prefix = install(sh);
    build_with_cmake(sh, &["-DCorolith_OPTIONS=keep-index;alloca-allocator=valloc;leave-to-stock=f<int>,g"]);
    assert_contains(&cmd!(sh, "nm build/app").succeeds().stdout, "valloc");
    assert_contains(&sh.read_file("build/build.ninja").unwrap(), "leave-to-stock=f<int>,g");
    assert_eq!(recompiled_by_cmake(sh), 0);
    project::replace_plugin(sh, &prefix);
    assert_eq!(recompiled_by_cmake(sh), OBJECTS.len());
}

/// The upgrade of a package is the same to CMake: no file is newer than the build, but the plugin is gone.
fn refills_a_deleted_cache(sh: &Shell) {
    let prefix = install(sh);
    cmd!(sh, "cmake -G Ninja -S . -B build").succeeds();
    sh.remove_path(prefix.join("cache")).unwrap();
    assert_eq!(recompiled_by_cmake(sh), OBJECTS.len());
}

/// The program itself does not name Corolith: only its static library does.
fn gives_the_linker_the_plugin_for_a_deferred_split(sh: &Shell) {
    install(sh);
    let project = "cmake_minimum_required(VERSION 3.16)
        project(numbers CXX)
        set(CMAKE_CXX_STANDARD 20)
        find_package(Corolith REQUIRED)
        add_library(numbers STATIC count.cpp squares.cpp)
        target_link_libraries(numbers PRIVATE Corolith::plugin)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE numbers)";
    sh.write_file("CMakeLists.txt", project).unwrap();
    let settings = from_the_guide(sh, "-DCorolith_OPTIONS=defer-to-link");
    build_with_cmake(sh, &Vec::from_iter(settings.split_whitespace().filter(|word| word.starts_with("-D"))));
    let symbols = sh.cmd(tool("llvm-nm")).arg("build/libnumbers.a").succeeds().stdout;
    assert_contains(&symbols, "defer-to-link");
}

fn options_suit_assembly_and_saved_temporaries(sh: &Shell) {
    install(sh);
    project::write_assembly(sh);
    let more = "enable_language(ASM)\ntarget_sources(app PRIVATE plain.s preprocessed.S)";
    sh.write_file("CMakeLists.txt", sh.read_file("CMakeLists.txt").unwrap() + more).unwrap();
    build_with_cmake(
        sh,
        &["-DCorolith_OPTIONS=alloca-allocator=valloc", "-DCMAKE_CXX_FLAGS=-save-temps -Werror"],
    );
    assert_contains(&sh.read_file("build/count.s").unwrap(), "valloc");
}

fn explains_another_compiler(sh: &Shell) {
    install(sh);
    let printed = cmd!(sh, "cmake -G Ninja -S . -B build").env("CXX", "g++").exits_with(1);
    let message = unwrapped(&printed.stderr);
    assert_contains(&message, "g++ is GNU ");
    assert_contains(&message, &format!("-DCMAKE_CXX_COMPILER={CLANG}"));
}

fn honours_versions_and_ranges(sh: &Shell) {
    install(sh);
    let requests = [
        ("", true),
        ("0.0.1", true),
        ("THIS", true),
        ("THIS EXACT", true),
        ("0.0.1 EXACT", false),
        ("999", false),
        ("0.0.1...999", true),
        ("THIS...<999", true),
        ("0.0.1...THIS", true),
        ("0.0.1...<THIS", false),
        ("0.0.1...0.0.2", false),
        ("998...999", false),
    ];
    let mut script = "cmake_minimum_required(VERSION 3.19)\nproject(versions CXX)\n".to_owned();
    for (request, _) in requests {
        let version = request.replace("THIS", env!("CARGO_PKG_VERSION"));
        script += &format!("find_package(Corolith {version} QUIET)\n");
        script += &format!("message(\"[{request}] ${{Corolith_FOUND}}\")\n");
    }
    sh.write_file("CMakeLists.txt", script).unwrap();
    let printed = cmd!(sh, "cmake -G Ninja -S . -B build").succeeds().stderr;
    for (request, is_met) in requests {
        assert_contains(&printed, &format!("[{request}] {}\n", u8::from(is_met)));
    }
}
