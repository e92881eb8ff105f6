//! The flags of `corolith flags` and `corolith c++`, in each kind of step that a build has.

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::inspect::write_server;
use crate::llvm::tool;
use crate::project::CLANG;
use crate::support::{COROLITH, Outcome, assert_contains, fixture, plugin, write_script};

pub fn trials() -> Vec<Trial> {
    trials![
        an_option_works_in_every_step(Through::Flags),
        an_option_works_in_every_step(Through::Command),
        works_as_clang_cl(Through::Flags),
        works_as_clang_cl(Through::Command),
        links_what_is_deferred(Through::Flags),
        links_what_is_deferred(Through::Command),
        links_deferred_objects_without_the_option,
        gives_no_other_linker_the_plugin,
        leaves_to_stock_also_in_a_link,
        takes_the_plugin_twice,
    ]
}

#[derive(Clone, Copy, Debug)]
enum Through {
    Flags,
    Command,
}

impl Through {
    /// Clang with the plugin and one option. A warning fails it.
    fn clang<'a>(self, sh: &'a Shell, option: &str, flags: &str) -> Cmd<'a> {
        let clang = match self {
            Self::Flags => {
                let line = cmd!(sh, "{COROLITH} flags --option {option}").succeeds().stdout;
                sh.cmd(CLANG).args(shlex::split(&line).unwrap())
            }
            Self::Command => cmd!(sh, "{COROLITH} c++ -mllvm -corolith-{option}"),
        };
        clang.arg("-Werror").args(flags.split_whitespace())
    }
}

fn an_option_works_in_every_step(sh: &Shell, through: Through) {
    write_server(sh);
    let clang = |flags| through.clang(sh, "report=report.json", flags).succeeds();
    clang("-std=c++20 -O2 -save-temps -c server.cpp");
    assert_contains(&sh.read_file("report.json").unwrap(), "serve(int)");
    sh.copy_file("server.s", "preprocessed.S").unwrap();
    clang("-c server.s preprocessed.S");
    assert!(sh.path_exists("preprocessed.o"));
}

fn works_as_clang_cl(sh: &Shell, through: Through) {
    write_server(sh);
    let clang = through.clang(sh, "report=report.json", "--driver-mode=cl /std:c++20 /O2 /c server.cpp /I");
    assert_eq!(clang.arg(fixture("support/freestanding")).succeeds().stderr, "");
    assert_contains(&sh.read_file("report.json").unwrap(), "?serve@@");
}

fn compile_deferred(sh: &Shell, through: Through) {
    let sources = ["main", "tasks"].map(|name| fixture(&format!("programs/deferred/{name}.cpp")));
    let clang = through.clang(sh, "defer-to-link", "-std=c++20 -O2 -flto=thin -c -I");
    clang.arg(fixture("support")).args(sources).succeeds();
}

/// Only a link that has the plugin elides the frames of another file.
fn assert_link_has_elided(sh: &Shell) {
    assert_eq!(cmd!(sh, "./a.out").succeeds().stdout, "0 allocations\nok\n");
    sh.remove_path("a.out").unwrap();
}

fn links_what_is_deferred(sh: &Shell, through: Through) {
    sh.set_var("COROLITH_CACHE_DIR", sh.current_dir().join("a comma, and spaces"));
    compile_deferred(sh, through);
    through.clang(sh, "defer-to-link", "-O2 -flto=thin main.o tasks.o").succeeds();
    assert_link_has_elided(sh);
}

fn links_deferred_objects_without_the_option(sh: &Shell) {
    compile_deferred(sh, Through::Command);
    let flags = "-O2 -flto=thin -fuse-ld=lld -Xlinker -S main.o tasks.o";
    sh.write_file("link.rsp", flags).unwrap();
    let by_hand = format!("{flags} -Wl,--load-pass-plugin={}", plugin());
    for flags in [flags, "@link.rsp", &by_hand] {
        cmd!(sh, "{COROLITH} c++").args(flags.split(' ')).succeeds();
        assert_link_has_elided(sh);
    }
}

fn gives_no_other_linker_the_plugin(sh: &Shell) {
    sh.write_file("main.cpp", "int main() {}").unwrap();
    cmd!(sh, "{COROLITH} c++ -c main.cpp").succeeds();
    let old = "echo 'LLD 14.0.6 (compatible with GNU linkers)'; echo \"$@\" > arguments";
    write_script(sh, "ld.lld", old);
    cmd!(sh, "{COROLITH} c++ -flto=thin --ld-path=./ld.lld main.o").succeeds();
    let arguments = sh.read_file("arguments").unwrap();
    assert!(arguments.contains("main.o") && !arguments.contains("pass-plugin"), "{arguments}");
    for flags in ["-fuse-ld=bfd", "-fuse-ld=lld --target=x86_64-w64-mingw32", "--target=wasm32"] {
        let plan = cmd!(sh, "{COROLITH} c++ -### -flto=thin main.o").args(flags.split(' ')).succeeds().stderr;
        assert!(plan.contains("main.o") && !plan.contains("pass-plugin"), "{plan}");
    }
    cmd!(sh, "{COROLITH} c++ @/dev/stdin").stdin("main.o -o piped").succeeds();
    assert!(sh.path_exists("piped"));
    let off = cmd!(sh, "{COROLITH} flags --option defer-to-link --option defer-to-link=false").succeeds();
    assert!(!off.stdout.contains("lld") && !off.stdout.contains("linker"), "{}", off.stdout);
}

fn leaves_to_stock_also_in_a_link(sh: &Shell) {
    write_server(sh);
    let flags = "-std=c++20 -O2 -flto=thin -fuse-ld=lld -fPIC -shared server.cpp";
    let link = Through::Command.clang(sh, "leave-to-stock=serve", flags);
    link.env("COROLITH_LINK_REPORT", "link.json").succeeds();
    let report: corolith_report::Report = serde_json::from_str(&sh.read_file("link.json").unwrap()).unwrap();
    assert_eq!(report.coroutines, []);
    assert_eq!(report.skipped[0].name, "serve(int)");
}

fn takes_the_plugin_twice(sh: &Shell) {
    write_server(sh);
    sh.copy_file(plugin(), "copy.so").unwrap();
    let compile = |flags: &str| {
        let clang = cmd!(sh, "{COROLITH} c++ -std=c++20 -O2 -c server.cpp -Rpass=corolith")
            .args(flags.split_whitespace());
        let remarks =
            clang.args(["-mllvm=-corolith-fuse=false", "-mllvm=-corolith-report=report.json"]).succeeds();
        (remarks.stderr, sh.read_file("report.json").unwrap(), sh.read_binary_file("server.o").unwrap())
    };
    let once = compile("");
    assert!(once.0.contains("elided in") && !once.0.contains("fused into"), "{}", once.0);
    // In the last, on clang 21 and older, one copy has the options and the other does the work.
    for second in ["-fpass-plugin=./copy.so", &format!("-fpass-plugin={}", plugin()), "-fplugin=./copy.so"] {
        assert!(compile(second) == once, "{second} changes the result");
    }
    let (opt, plugin, ir) = (tool("opt"), plugin(), fixture("programs/library/counter.ll"));
    let lower =
        cmd!(sh, "{opt} -load-pass-plugin=./copy.so -load-pass-plugin={plugin} -passes=corolith -S {ir}");
    assert_contains(&lower.succeeds().stdout, "@counter.resume");
}
