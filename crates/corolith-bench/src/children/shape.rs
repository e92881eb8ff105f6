//! Generates C++ programs with N child coroutines, which print a checksum. The command's integration
//! tests include this file, so it uses nothing else of this crate.

use std::fmt;

const PRELUDE: &str = include_str!("prelude.hpp");

#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    /// Defines `u64 top()`.
    generate: fn(u64) -> String,
}

pub const SHAPES: [Shape; 10] = [
    Shape { name: "held-tasks", generate: held_tasks },
    Shape { name: "held-generators", generate: held_generators },
    Shape { name: "pipeline", generate: pipeline },
    Shape { name: "generator-layers", generate: generator_layers },
    Shape { name: "task-layers", generate: task_layers },
    Shape { name: "awaits-in-loop", generate: awaits_in_loop },
    Shape { name: "shared-generators", generate: shared_generators },
    Shape { name: "task-diamonds", generate: task_diamonds },
    Shape { name: "try-blocks", generate: try_blocks },
    Shape { name: "stream-chain", generate: stream_chain },
];

impl Shape {
    pub fn source(self, size: u64) -> String {
        format!("{PRELUDE}\n{}\n", (self.generate)(size))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

fn each(count: u64, line: impl Fn(u64) -> String) -> String {
    (0..count).map(|i| line(i) + "\n").collect()
}

/// A `top` that runs one task with these statements.
fn top_task(statements: &str) -> String {
    format!("Task all(u64 x) {{\n{statements}co_return x;\n}}\nu64 top() {{ return run(all(1)); }}")
}

/// A `top` that is a plain function with these statements.
fn top_function(statements: &str) -> String {
    format!("u64 top() {{\nu64 x = 0;\n{statements}return x;\n}}")
}

/// N tasks that sleep, all made before the first is awaited.
fn held_tasks(size: u64) -> String {
    let made = each(size, |i| format!("Task t{i} = sleeper({i});"));
    top_task(&(made + &each(size, |i| format!("x += co_await t{i};"))))
}

/// N generators in a plain function, all made before the first is read.
fn held_generators(size: u64) -> String {
    let made = each(size, |i| format!("Generator g{i} = numbers(work({i}) % 5);"));
    top_function(&(made + &each(size, |i| format!("for (u64 v : g{i}) x += v;"))))
}

/// N calls of one generator, each of which owns the one before as its parameter.
fn pipeline(size: u64) -> String {
    let stage = "Generator stage(Generator input) { for (u64 v : input) co_yield work(v); }\n";
    let stages = format!("{}numbers(5){}", each(size, |_| "stage(".into()), each(size, |_| ")".into()));
    stage.to_owned() + &top_function(&format!("for (u64 v : {stages}) x += v;\n"))
}

/// N generators, each of which makes and reads the one before.
fn generator_layers(size: u64) -> String {
    let first = "Generator g0(u64 n) { for (u64 i = 0; i < n; ++i) co_yield work(i); }\n";
    let layers =
        each(size, |i| format!("Generator g{}(u64 n) {{ for (u64 v : g{i}(n)) co_yield work(v); }}", i + 1));
    format!("{first}{layers}{}", top_function(&format!("for (u64 v : g{size}(5)) x += v;\n")))
}

/// N tasks over one that sleeps, each of which awaits the one before in two places.
fn task_layers(size: u64) -> String {
    let layers = each(size, |i| {
        let arms = format!("if (work(x) & 1) x += co_await t{i}(x); else x ^= co_await t{i}(x + 1);");
        format!("Task t{}(u64 x) {{ {arms} co_return x; }}", i + 1)
    });
    format!("Task t0(u64 x) {{ return sleeper(x); }}\n{layers}u64 top() {{ return run(t{size}(1)); }}")
}

/// N tasks that never sleep, awaited in turn in one loop, so that each call is hot.
fn awaits_in_loop(size: u64) -> String {
    let awaits = each(size, |i| format!("x += co_await ready(x ^ {i});"));
    top_task(&format!("for (u64 rounds = work(1); rounds; --rounds) {{\n{awaits}}}\n"))
}

/// N plain functions that each read the same three generators, of which two have children.
fn shared_generators(size: u64) -> String {
    let shared = "Generator odd(u64 n) { for (u64 v : numbers(n)) if (v & 1) co_yield v; }\n\
                  Generator pairs(u64 n) { for (u64 a : odd(n)) for (u64 b : numbers(n)) co_yield a * b; }\n";
    let readers = each(size, |i| {
        let loops = ["numbers", "odd", "pairs"].map(|name| format!("for (u64 v : {name}(n)) x = x * 3 + v;"));
        format!("OPAQUE u64 read{i}(u64 n) {{ u64 x = {i}; {} return x; }}", loops.join(" "))
    });
    format!("{shared}{readers}{}", top_function(&each(size, |i| format!("x += read{i}({});", i % 5))))
}

/// N tasks that never sleep, in layers of two. Each awaits either of the layer below, so fusing all
/// would double the code with each layer.
fn task_diamonds(size: u64) -> String {
    let tasks = each(size, |i| {
        let body = match (i / 2).checked_sub(1).map(|below| (2 * below, 2 * below + 1)) {
            Some((left, right)) => {
                format!(
                    "if (work(x) & 8) x += co_await t{left}(x + {i}); else x ^= co_await t{right}(x * 3);"
                )
            }
            None => format!("x += co_await ready(x + {i});"),
        };
        format!("Task t{i}(u64 x) {{ {body} co_return x; }}")
    });
    tasks + &top_task(&format!("for (u64 i = 0; i < 4; ++i) x += co_await t{}(x + i);\n", size - 1))
}

/// N different tasks with destructors, each awaited in a `try` of its own. Every other one sleeps, and
/// a third are destroyed by an exception.
fn try_blocks(size: u64) -> String {
    let children = each(size, |i| {
        let pause = if i % 2 == 0 { "co_await Pause{}; " } else { "" };
        format!("Task t{i}(u64 x) {{ Guard guard{{x}}; {pause}co_return work(x + {i}); }}")
    });
    let blocks = each(size, |i| {
        let body = format!("Guard guard{{{i}}}; x += throw_if({}, co_await t{i}(x));", i % 3 == 0);
        format!("try {{ {body} }} catch (u64 thrown) {{ x ^= thrown; }}")
    });
    children + &top_task(&blocks)
}

/// N streams over one that sleeps. Each transfers to the one before for a value, and back with it.
fn stream_chain(size: u64) -> String {
    let source = "Stream s0(u64 n) { for (u64 i = 0; i < n; ++i) { co_await Pause{}; co_yield work(i); } }\n";
    let read = |i| format!("Stream input = s{i}(n); while (co_await input)");
    let stages =
        each(size, |i| format!("Stream s{}(u64 n) {{ {} co_yield *input * 3 + {i}; }}", i + 1, read(i)));
    format!("{source}{stages}{}", top_task(&format!("u64 n = work(x);\n{} x += *input;\n", read(size))))
}
