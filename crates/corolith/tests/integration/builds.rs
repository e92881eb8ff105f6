//! Meson, Make, compiler caches, distcc and LTO, each on `tests/project`.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::process::{Child, Command};
use std::thread;
use std::time::Duration;

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::project::{self, CLANG, OBJECTS, assert_runs, build_with_make, install};
use crate::support::{Outcome, assert_contains};

const FLAGS: &str = "CXXFLAGS=$(shell corolith flags $(OPTIONS))";
const KEEP_INDEX: &str = "OPTIONS=--option keep-index";

pub fn trials() -> Vec<Trial> {
    trials![
        stock_clang_cannot_build_the_project,
        meson_uses_pkg_config,
        make_builds(FLAGS),
        make_builds("CXXFLAGS=$(shell pkg-config --cflags corolith)"),
        make_builds("CXX=corolith c++"),
        options_beside_pkg_config_suit_assembly_and_saved_temporaries,
        flags_rejects_a_bad_option,
        ccache_is_never_stale(Ccache::BeforeClang),
        ccache_is_never_stale(Ccache::BeforeCorolith),
        ccache_is_never_stale(Ccache::BehindCorolith),
        distcc_makes_the_same_objects,
        lto_links_without_the_plugin("-flto=thin"),
        lto_links_without_the_plugin("-flto=full"),
    ]
}

fn stock_clang_cannot_build_the_project(sh: &Shell) {
    install(sh);
    let printed = cmd!(sh, "make count.o CXXFLAGS=-fno-crash-diagnostics").exits_with(2);
    assert_contains(&printed.stderr, "Coroutines cannot handle non static allocas");
}

fn meson_uses_pkg_config(sh: &Shell) {
    install(sh);
    cmd!(sh, "meson setup build").succeeds();
    cmd!(sh, "meson compile -C build").succeeds();
    assert_runs(sh, "build/app");
}

fn make_builds(sh: &Shell, variable: &str) {
    install(sh);
    build_with_make(sh, &[variable, KEEP_INDEX]);
}

fn options_beside_pkg_config_suit_assembly_and_saved_temporaries(sh: &Shell) {
    install(sh);
    project::write_assembly(sh);
    let option = "-Xclang=-mllvm -Xclang=-corolith-alloca-allocator=valloc";
    let flags = format!("CXXFLAGS=$(shell pkg-config --cflags corolith) {option} -save-temps");
    build_with_make(sh, &[&flags, "LDFLAGS=plain.s preprocessed.S"]);
    assert_contains(&sh.read_file("count.s").unwrap(), "valloc");
}

fn flags_rejects_a_bad_option(sh: &Shell) {
    install(sh);
    let printed = cmd!(sh, "corolith flags --option colour=red").exits_with(1);
    assert_contains(&printed.stderr, "unknown option 'colour'");
    assert_eq!(printed.stdout, "");
}

#[derive(Clone, Copy, Debug)]
enum Ccache {
    BeforeClang,
    BeforeCorolith,
    BehindCorolith,
}

fn ccache_is_never_stale(sh: &Shell, place: Ccache) {
    let prefix = install(sh);
    sh.set_var("CCACHE_DIR", prefix.join("ccache"));
    // ccache distrusts files that are as new as the compile.
    sh.set_var("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
    let (compiler, flags) = match place {
        Ccache::BeforeClang => (format!("ccache {CLANG}"), "$(shell corolith flags)"),
        Ccache::BeforeCorolith => {
            sh.set_var("CCACHE_COMPILERCHECK", "%compiler% plugin-path; %compiler% c++ --version");
            ("ccache corolith c++".into(), "")
        }
        Ccache::BehindCorolith => {
            symlink(which::which("ccache").unwrap(), prefix.join("bin").join(CLANG)).unwrap();
            ("corolith c++".into(), "")
        }
    };
    let misses_and_hits = |option: &str| {
        cmd!(sh, "ccache --zero-stats").succeeds();
        cmd!(sh, "make --always-make count.o CXX={compiler} CXXFLAGS={flags} CPPFLAGS={option}").succeeds();
        let statistics = cmd!(sh, "ccache --print-stats").succeeds().stdout;
        ["\ncache_miss\t1\n", "\ndirect_cache_hit\t1\n"].map(|line| usize::from(statistics.contains(line)))
    };
    assert_eq!(misses_and_hits(""), [1, 0]);
    assert_eq!(misses_and_hits(""), [0, 1]);
    assert_eq!(misses_and_hits("-mllvm -corolith-alloca-allocator=valloc"), [1, 0]);
    assert_contains(&cmd!(sh, "nm count.o").succeeds().stdout, "valloc");
    project::replace_plugin(sh, &prefix);
    assert_eq!(misses_and_hits(""), [1, 0]);
    assert_eq!(misses_and_hits(""), [0, 1]);
}

/// A distccd that listens on loopback until it is dropped.
struct Server {
    process: Child,
    port: u16,
}

impl Server {
    fn start(sh: &Shell) -> Self {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        sh.write_file("allowed", format!("{}\n", which::which(CLANG).unwrap().display())).unwrap();
        let process = Command::new("distccd")
            .args("--daemon --no-detach --listen 127.0.0.1 --allow 127.0.0.1 --jobs 1 --no-fork".split(' '))
            .args(["--log-stderr", "--log-level=critical", "--port", &port.to_string()])
            .env("DISTCC_CMDLIST", sh.current_dir().join("allowed"))
            .spawn()
            .unwrap();
        let mut server = Self { process, port };
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            assert_eq!(server.process.try_wait().unwrap(), None, "distccd has ended");
            thread::sleep(Duration::from_millis(20));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn distcc_makes_the_same_objects(sh: &Shell) {
    install(sh);
    build_with_make(sh, &[FLAGS, KEEP_INDEX]);
    let local = project::objects(sh);

    // Started by root, distccd becomes another user.
    cmd!(sh, "chmod -R a+rX .").succeeds();
    let server = Server::start(sh);
    sh.set_var("DISTCC_HOSTS", format!("127.0.0.1:{}/1", server.port));
    sh.set_var("DISTCC_DIR", sh.create_dir("distcc").unwrap());
    sh.set_var("DISTCC_FALLBACK", "0");
    sh.set_var("DISTCC_LOG", sh.current_dir().join("log"));
    sh.set_var("DISTCC_VERBOSE", "1");
    build_with_make(sh, &[&format!("CXX=distcc {CLANG}"), FLAGS, KEEP_INDEX]);
    assert_eq!(sh.read_file("log").unwrap().matches(" compiled on 127.0.0.1 ").count(), OBJECTS.len());
    assert!(project::objects(sh) == local, "the objects differ");
}

fn lto_links_without_the_plugin(sh: &Shell, lto: &str) {
    install(sh);
    cmd!(sh, "make {OBJECTS...} 'CXX=corolith c++' CXXFLAGS={lto}").succeeds();
    assert!(project::objects(sh).iter().all(|object| object.starts_with(b"BC")), "they are not bitcode");
    cmd!(sh, "{CLANG} -O2 {lto} -fuse-ld=lld {OBJECTS...} -o app").succeeds();
    assert_runs(sh, "./app");
}
