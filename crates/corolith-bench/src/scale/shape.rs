//! Generates C++ programs whose coroutines grow with a size, and which check their own result.

use std::fmt;

use anyhow::Result;

use crate::filter;

const PRELUDE: &str = include_str!("../../../../bench/scale/prelude.hpp");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// N awaits in sequence, each with a temporary that has a destructor.
    Temps,
    /// N values that stay live across up to N suspends.
    Live,
    /// N scoped locals whose address is taken, each with its own suspend.
    Scoped,
    /// A loop around a switch with N arms that suspend.
    Switch,
    /// N small coroutines.
    Many,
}

impl Shape {
    const ALL: [Self; 5] = [Self::Temps, Self::Live, Self::Scoped, Self::Switch, Self::Many];
    pub const SINGLE_COROUTINE: [Self; 4] = [Self::Temps, Self::Live, Self::Scoped, Self::Switch];

    /// Those whose name contains a filter. No filters select them all.
    pub fn select(filters: &[String]) -> Result<Vec<Self>> {
        filter::shapes(&Self::ALL, filters)
    }

    pub fn source(self, size: u64) -> String {
        let generate = match self {
            Self::Temps => temps,
            Self::Live => live,
            Self::Scoped => scoped,
            Self::Switch => switch,
            Self::Many => many,
        };
        generate(size).to_string()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Temps => "temps",
            Self::Live => "live",
            Self::Scoped => "scoped",
            Self::Switch => "switch",
            Self::Many => "many",
        })
    }
}

struct Program {
    /// Each one's name and lines.
    coroutines: Vec<(String, Vec<String>)>,
    /// What they pass to `record` when they run in order.
    recorded: Vec<u64>,
}

impl Program {
    fn single(body: impl IntoIterator<Item = String>, recorded: impl Iterator<Item = u64>) -> Self {
        Self { coroutines: vec![("big".into(), body.into_iter().collect())], recorded: recorded.collect() }
    }

    /// Mirrors the prelude's `record`.
    fn checksum(&self) -> u64 {
        self.recorded.iter().fold(0, |sum, &value| sum.wrapping_mul(31).wrapping_add(value))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{PRELUDE}")?;
        for (name, body) in &self.coroutines {
            writeln!(formatter, "Task {name}() {{\n  {}\n}}\n", body.join("\n  "))?;
        }
        writeln!(formatter, "Task (*entry_points[])() = {{")?;
        for (name, _) in &self.coroutines {
            writeln!(formatter, "  {name},")?;
        }
        writeln!(
            formatter,
            r#"}};

int main() {{
  for (auto start : entry_points) run(start());
  printf("frame=%zu checksum=%llu\n", largest_frame, checksum);
  return checksum == {}ull && objects_alive == 0 ? 0 : 1;
}}"#,
            self.checksum()
        )
    }
}

/// Mirrors the prelude's `produce`.
fn produce(seed: u64) -> u64 {
    seed.wrapping_mul(7).wrapping_add(1)
}

fn send(request: impl fmt::Display) -> String {
    format!("record(co_await Send(Request({request})));")
}

/// The reply, then the request as it is destroyed.
fn recorded_by_send(request: u64) -> [u64; 2] {
    [produce(request), request]
}

fn temps(size: u64) -> Program {
    Program::single((0..size).map(send), (0..size).flat_map(recorded_by_send))
}

fn live(size: u64) -> Program {
    let definitions = (0..size).map(|i| format!("u64 v{i} = produce({i}); co_await Pause{{}};"));
    let uses = (0..size).map(|i| format!("record(v{i});"));
    Program::single(definitions.chain(uses), (0..size).map(produce))
}

fn scoped(size: u64) -> Program {
    let scope = |i| format!("{{ u64 buffer[8]; fill(buffer, {i}); co_await Pause{{}}; drain(buffer); }}");
    Program::single((0..size).map(scope), (0..size).map(|i| 2 * i + 7))
}

fn switch(size: u64) -> Program {
    let mut body = vec![
        "u64 state = 0;".into(),
        format!("for (u64 step = 0; step < {size}; ++step) {{"),
        "  switch (produce(step)) {".into(),
    ];
    body.extend((0..size).map(|i| {
        let arm = format!("u64 v = produce(state + {i}); co_await Pause{{}}; state ^= v; record(state);");
        format!("    case {}: {{ {arm} break; }}", produce(i))
    }));
    body.extend(["  }".into(), "}".into()]);
    let states = (0..size).scan(0, |state, i| {
        *state ^= produce(i.wrapping_add(*state));
        Some(*state)
    });
    Program::single(body, states)
}

fn many(size: u64) -> Program {
    let body = |i| vec![format!("u64 v = produce({i});"), "co_await Pause{};".into(), send("v")];
    Program {
        coroutines: (0..size).map(|i| (format!("small{i}"), body(i))).collect(),
        recorded: (0..size).map(produce).flat_map(recorded_by_send).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_checks_what_it_records() {
        // It records 1, 0, 8 and 1.
        let source = Shape::Temps.source(2);
        assert_eq!(source.matches("co_await Send").count(), 2);
        assert!(source.contains("checksum == 30040ull"));
    }

    #[test]
    fn filters_select_shapes_and_must_match() {
        assert_eq!(Shape::select(&[]).unwrap(), Shape::ALL);
        assert_eq!(Shape::select(&["many".into(), "sw".into()]).unwrap(), [Shape::Switch, Shape::Many]);
        assert!(Shape::select(&["live".into(), "misspelt".into()]).is_err());
    }
}
