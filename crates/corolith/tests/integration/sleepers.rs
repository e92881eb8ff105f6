//! The `coro` commands in gdb and lldb, on live processes and core files.

use std::path::PathBuf;

use libtest_mimic::Trial;
use xshell::{Cmd, Shell, cmd};

use crate::support::Compiler::Corolith;
use crate::support::{COROLITH, Outcome, Printed, assert_contains, fixture};
use Debugger::{Gdb, Lldb};

pub fn trials() -> Vec<Trial> {
    trials![
        lists_the_sleepers_of_an_asio_server,
        lists_a_million_sleepers,
        lists_exactly_the_sleepers("-O0"),
        lists_exactly_the_sleepers("-O2"),
        lists_exactly_the_sleepers("-O2 -flto -mllvm -corolith-cache=false -no-pie"),
        lists_exactly_the_sleepers("-O2 -mllvm -corolith-trampoline"),
        lists_the_sleepers_of_a_live_process,
        lists_no_coroutine_that_has_aborted,
        tells_apart_coroutines_with_the_same_code,
        accepts_each_form_of_a_handle,
        reports_mistakes_in_one_line,
        support_files_installs_the_scripts,
    ]
}

#[derive(Clone, Copy, Debug)]
enum Debugger {
    Gdb,
    Lldb,
}

impl Debugger {
    /// It loads its script from `scripts`, and then runs `commands`, also after one has failed.
    fn with<'a>(self, sh: &'a Shell, scripts: PathBuf, commands: &[&str]) -> Cmd<'a> {
        let debugger = match self {
            Gdb => {
                let commands = commands.iter().flat_map(|command| ["-ex", command]);
                cmd!(sh, "gdb -nx -batch -x {scripts}/corolith-gdb.py {commands...} a.out")
            }
            Lldb => {
                let import = format!("command script import {}/corolith_lldb.py", scripts.display());
                // A container may not let a debugger turn off address randomisation.
                let randomise = "settings set target.disable-aslr false";
                sh.write_file("commands", commands.join("\n") + "\n").unwrap();
                cmd!(sh, "lldb-22 --no-lldbinit --batch -O {randomise} -O {import} a.out")
                    .args(["-o", "command source -e false commands"])
            }
        };
        debugger.env("PYTHONDONTWRITEBYTECODE", "1").env("DEBUGINFOD_URLS", "")
    }

    fn run(self, sh: &Shell, commands: &[&str]) -> Printed {
        // The status is that of the last command.
        let printed = self.with(sh, fixture("../share"), &[commands, &["help coro"]].concat()).succeeds();
        assert!(
            !printed.stderr.contains("Traceback") && !printed.stderr.contains("Python"),
            "{}",
            printed.stderr
        );
        printed
    }

    fn on_core(self, sh: &Shell, commands: &[&str]) -> Printed {
        let open = match self {
            Gdb => "core-file core",
            Lldb => "target create --core core a.out",
        };
        self.run(sh, &[&[open], commands].concat())
    }

    /// On a process that has reached `function`.
    fn at(self, sh: &Shell, function: &str, commands: &[&str]) -> Printed {
        self.run(sh, &[&[&format!("b {function}"), "run"], commands].concat())
    }
}

/// A program of `tests/programs/sleepers`, built.
struct Program {
    file: String,
    source: String,
}

impl Program {
    fn build(sh: &Shell, name: &str, flags: &str) -> Program {
        let path = fixture(&format!("programs/sleepers/{name}.cpp"));
        Corolith.cxx(sh, &format!("-g -pthread {flags}")).arg(&path).succeeds();
        Program { file: format!("{name}.cpp"), source: sh.read_file(path).unwrap() }
    }

    /// The line that ends in this comment.
    fn place(&self, comment: &str) -> String {
        let index = self.source.lines().position(|line| line.ends_with(&format!("// {comment}")));
        format!("{}:{}", self.file, index.unwrap_or_else(|| panic!("no line has `{comment}`")) + 1)
    }

    /// `chains`, with the line of each `{comment}` in its place.
    fn expected(&self, chains: &[&str]) -> Vec<String> {
        let fill = |chain: &&str| {
            let parts = chain.split(['{', '}']).enumerate();
            parts.map(|(index, part)| if index % 2 == 1 { self.place(part) } else { part.into() }).collect()
        };
        sorted(chains.iter().map(fill).collect())
    }
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

/// Returns what the program has printed.
fn dump_core(sh: &Shell) -> String {
    Gdb.at(sh, "stop", &["generate-core-file core"]).stdout
}

/// Each group of a list on one line: its count, and its levels without their numbers. The lines of other files
/// than the program's are left out.
fn chains(shown: &str, program: &Program) -> Vec<String> {
    let mut chains: Vec<String> = Vec::new();
    let mut is_open = false;
    for line in shown.lines() {
        let count =
            line.split_once(" chain").filter(|_| line.starts_with(|first: char| first.is_ascii_digit()));
        is_open = count.is_some() || is_open && !line.is_empty();
        chains.extend(count.map(|(count, _)| count.to_owned()));
        if let Some(level) = line.strip_prefix("  ").filter(|level| is_open && !level.starts_with(' ')) {
            let text =
                level.strip_prefix('#').and_then(|rest| rest.split_once(' ')).map_or(level, |(_, text)| text);
            let text = text
                .rsplit_once(" at ")
                .filter(|_| !text.contains(&program.file))
                .map_or(text, |(own, _)| own);
            *chains.last_mut().unwrap() += &format!(" | {text}");
        }
    }
    sorted(chains)
}

fn assert_lists_mixed(shown: &str, program: &Program) {
    let expected = [
        "5 | reader() waits at {reader} | request() waits at {request} | connection() waits at {connection}",
        "2 | branch() waits at {branch} | wrap<Task>(Task) waits | joiner() waits at {joiner} (1 frame)",
        "1 | descend(int) waits at {bottom} | descend(int) waits at {descend}",
        "1 | survivor() waits at {survivor}",
        "1 | quitter(bool) waits at {quitter}",
        "1 | consumer() waits at {consumer}",
        "1 | numbers() waits at {numbers} | held by consumer() waits at {consumer}",
        "1 | numbers() waits at {numbers}",
        "1 | unstarted() waits to start at {unstarted}",
        "1 | guest<Arena>() waits at {guest}",
        "1 | guest<Pool>() waits at {guest}",
        "1 | blocked() runs on thread 2 at {blocked} | behind_blocked() waits at {behind_blocked}",
        "1 | stopper() runs on thread 1 at {stopper} | behind_stopper() waits at {behind_stopper}",
    ];
    assert_eq!(chains(shown, program), program.expected(&expected), "{shown}");
    assert_contains(shown, "  #1-4 descend(int)");
    assert_contains(shown, "\n35 sleeping coroutines, ");
}

fn lists_exactly_the_sleepers(sh: &Shell, flags: &str) {
    let program = Program::build(sh, "mixed", flags);
    let printed = dump_core(sh);
    let readers =
        sorted(printed.lines().filter_map(|line| line.strip_prefix("reader ")).map(Into::into).collect());
    assert_eq!(readers.len(), 5);
    for debugger in [Gdb, Lldb] {
        let shown = debugger.on_core(sh, &["coro list"]).stdout;
        assert_lists_mixed(&shown, &program);
        let sizes = shown.lines().filter(|line| line.contains(" chain") && line.contains(" bytes"));
        let size = |line: &str| line.split(' ').nth(2).unwrap().replace(',', "").parse::<u64>().unwrap();
        assert!(sizes.map(size).is_sorted_by(|earlier, later| earlier >= later), "{shown}");

        let shown = debugger.on_core(sh, &["coro list --handles ^requ", "coro bt"]).stdout;
        let handles = shown.lines().filter_map(|line| line.strip_prefix("    0x")?.split(' ').next());
        assert_eq!(sorted(handles.map(|digits| format!("0x{digits}")).collect()), readers, "{shown}");
        assert_contains(&shown, "\n15 sleeping coroutines, ");
        let (native, awaiters) = shown.split_once(" and its awaiters:\n#0 ").expect(&shown);
        assert_contains(native, "main");
        assert_contains(
            awaiters,
            &format!(" stopper() runs on thread 1 at {}\n#1 ", program.place("stopper")),
        );
        assert_contains(
            awaiters,
            &format!(" behind_stopper() waits at {}\n", program.place("behind_stopper")),
        );
    }
}

fn lists_the_sleepers_of_a_live_process(sh: &Shell) {
    let program = Program::build(sh, "mixed", "-O2");
    for (debugger, select) in [(Gdb, "thread 2"), (Lldb, "thread select 2")] {
        let shown = debugger.at(sh, "stop", &[select, "coro list", "coro chain"]).stdout;
        assert_lists_mixed(&shown, &program);
        let awaiters = shown.split_once(" and its awaiters:\n#0 ").expect(&shown).1;
        assert_contains(awaiters, " blocked() runs on thread 2 ");
        assert_contains(awaiters, " behind_blocked() waits ");
    }
}

fn lists_the_sleepers_of_an_asio_server(sh: &Shell) {
    let program = Program::build(sh, "server", "-O2");
    dump_core(sh);
    let expected =
        ["4 | {read_command} | {session reads}", "3 | {delay} | {session delays}", "1 | {listener}"];
    // Asio's own coroutines begin and end each chain, and differ between its versions.
    let own_places = |chain: String| {
        let places = chain.split(" | ").filter_map(|level| Some(level.rsplit_once(" waits at ")?.1));
        chain.split(" | ").take(1).chain(places).collect::<Vec<_>>().join(" | ")
    };
    for debugger in [Gdb, Lldb] {
        let shown = debugger.on_core(sh, &["coro list"]).stdout;
        let listed = sorted(chains(&shown, &program).into_iter().map(own_places).collect());
        assert_eq!(listed, program.expected(&expected), "{shown}");
        assert_eq!(shown.matches("co_spawn_entry_point").count(), 3, "{shown}");
    }
}

fn lists_a_million_sleepers(sh: &Shell) {
    let program = Program::build(sh, "million", "-O2");
    let Printed { stdout, stderr } = Gdb.at(sh, "stop", &["coro list"]);
    let expected = ["500,000 | reader() waits at {reader} | connection() waits at {connection}"];
    assert_eq!(chains(&stdout, &program), program.expected(&expected));
    assert_contains(&stderr, "coro: finding the awaiters of 1,000,000 coroutines");
}

fn lists_no_coroutine_that_has_aborted(sh: &Shell) {
    let program = Program::build(sh, "aborting", "-O2");
    Gdb.run(sh, &["run", "generate-core-file core"]);
    let expected = [
        "2 | worker(long) waits at {worker} | boss(long) waits at {boss}",
        "1 | worker(long) runs on thread 1 at {abort} | boss(long) waits at {boss}",
    ];
    for debugger in [Gdb, Lldb] {
        let shown = debugger.on_core(sh, &["coro list"]).stdout;
        assert_eq!(chains(&shown, &program), program.expected(&expected), "{shown}");
    }
}

fn tells_apart_coroutines_with_the_same_code(sh: &Shell) {
    let program = Program::build(sh, "twins", "-O2 -ffunction-sections -Wl,--icf=all");
    let symbols = cmd!(sh, "llvm-nm-22 a.out").succeeds().stdout;
    let resumers = symbols.lines().filter(|line| line.ends_with(".resume"));
    let addresses: Vec<_> = resumers.map(|line| line.split(' ').next()).collect();
    assert!(addresses.len() == 2 && addresses[0] == addresses[1], "nothing is folded:\n{symbols}");
    for debugger in [Gdb, Lldb] {
        let shown =
            debugger.at(sh, "inspect", &["coro list", "coro print first", "coro print second"]).stdout;
        let expected = ["1 | left(long) waits at {left}", "1 | right(long) waits at {right}"];
        assert_eq!(chains(&shown, &program), program.expected(&expected), "{shown}");
        let (left, right) =
            shown.split_once("\nleft(long) waits").expect(&shown).1.split_once("right(long) waits").unwrap();
        assert_contains(left, "  apples = 3\n");
        assert_contains(right, "  pears = 4\n");
    }
}

fn accepts_each_form_of_a_handle(sh: &Shell) {
    let program = Program::build(sh, "mixed", "-O0");
    dump_core(sh);
    let commands = [
        "up",
        "coro chain __coro_frame",
        "coro chain &__coro_frame",
        "coro chain __promise",
        "coro chain (unsigned long) &__coro_frame",
    ];
    let first = format!(" stopper() runs on thread 1 at {}\n#1 ", program.place("stopper"));
    assert_eq!(Lldb.on_core(sh, &commands).stdout.matches(&first).count(), 4);
    let in_rust = [&["set language rust"], &commands[..], &["coro list", "show language"]].concat();
    let shown = Gdb.on_core(sh, &in_rust).stdout;
    assert_eq!(shown.matches(&first).count(), 4, "{shown}");
    assert_lists_mixed(&shown, &program);
    assert_contains(&shown, "language is \"rust\"");
}

fn reports_mistakes_in_one_line(sh: &Shell) {
    Program::build(sh, "twins", "-O2");
    let mistakes = [
        ("coro print", "usage: coro print HANDLE"),
        ("coro print 8", "not the handle of a coroutine"),
        ("coro chain 1.5", "not the handle of a coroutine"),
        ("coro chain -1", "not the handle of a coroutine"),
        ("coro chain nonesuch", "nonesuch"),
        ("coro list [", "is not a regular expression"),
        ("coro list --all", "usage: coro list"),
    ];
    for debugger in [Gdb, Lldb] {
        assert_contains(&debugger.run(sh, &["coro list"]).stderr, "and no core file");
        let mut errors = debugger.at(sh, "inspect", &mistakes.map(|(command, _)| command)).stderr;
        for (_, message) in mistakes {
            assert_contains(&errors, message);
            errors = errors.replacen(message, "", 1);
        }
    }
    Program::build(sh, "twins", "-O2 -g0");
    assert_contains(&Gdb.at(sh, "stop", &["coro list"]).stdout, "Left out: 2 frames of code built without");
}

fn support_files_installs_the_scripts(sh: &Shell) {
    Program::build(sh, "twins", "-O2");
    cmd!(sh, "{COROLITH} support-files prefix").succeeds();
    for debugger in [Gdb, Lldb] {
        let installed = debugger.with(
            sh,
            sh.current_dir().join("prefix/share/corolith"),
            &["b stop", "run", "coro list"],
        );
        assert_contains(&installed.succeeds().stdout, "\n2 sleeping coroutines, ");
    }
}
