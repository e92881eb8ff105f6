//! A module as LLVM prints it, cut up just enough to edit. The verifier judges what comes of an edit.

use std::fmt;

const INTRINSIC: &str = "@llvm.coro.";

#[derive(Clone)]
pub struct Module {
    /// The functions that call a coroutine intrinsic.
    pub bodies: Vec<Body>,
    /// The text before each of them, and after the last.
    surroundings: Vec<String>,
}

#[derive(Clone)]
pub struct Body {
    pub header: String,
    pub lines: Vec<Line>,
}

/// A label, or a whole instruction even if LLVM prints it on several lines.
#[derive(Clone)]
pub struct Line(pub String);

/// An argument of a call, without its attributes.
pub struct Argument<'a> {
    pub ty: &'a str,
    pub value: &'a str,
    /// Where the value starts in the line.
    pub at: usize,
}

impl Module {
    /// Every value and block of `ir` has a name, so that no edit upsets a numbering.
    pub fn parse(ir: &str) -> Module {
        let (mut bodies, mut surroundings) = (Vec::new(), vec![String::new()]);
        for piece in ir.split_inclusive("\n}\n") {
            let start = piece.rfind("\ndefine ").map_or(piece.len(), |newline| newline + 1);
            let (before, function) = piece.split_at(start);
            let plain = surroundings.last_mut().expect("never empty");
            plain.push_str(before);
            if function.contains(INTRINSIC) {
                bodies.push(Body::parse(function));
                surroundings.push(String::new());
            } else {
                plain.push_str(function);
            }
        }
        Module { bodies, surroundings }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (before, body) in self.surroundings.iter().zip(&self.bodies) {
            writeln!(out, "{before}{}", body.header)?;
            body.lines.iter().try_for_each(|line| writeln!(out, "{}", line.0))?;
            writeln!(out, "}}")?;
        }
        out.write_str(&self.surroundings[self.bodies.len()])
    }
}

impl Body {
    fn parse(function: &str) -> Body {
        let mut printed = function.lines().filter(|line| !matches!(*line, "" | "}"));
        let header = printed.next().expect("a definition").to_owned();
        let mut lines = Vec::<Line>::new();
        for line in printed {
            match lines.last_mut() {
                // Debug records are indented further too, and belong to the instruction that follows.
                Some(Line(last))
                    if last.lines().last().is_some_and(is_debug_record)
                        || !is_debug_record(line) && (line.starts_with("   ") || line.starts_with("  ]")) =>
                {
                    *last = format!("{last}\n{line}");
                }
                _ => lines.push(Line(line.to_owned())),
            }
        }
        Body { header, lines }
    }

    /// The positions of the lines that `is_wanted` accepts.
    pub fn positions(&self, is_wanted: impl Fn(&Line) -> bool) -> Vec<usize> {
        (0..self.lines.len()).filter(|&index| is_wanted(&self.lines[index])).collect()
    }

    /// Puts `new` wherever the local `old` is named.
    pub fn rename(&mut self, old: &str, new: &str) {
        for Line(text) in &mut self.lines {
            let starts: Vec<_> = text.match_indices(old).map(|(start, _)| start).collect();
            for start in starts.into_iter().rev() {
                if word(&text[start..]) == old {
                    text.replace_range(start..start + old.len(), new);
                }
            }
        }
    }
}

fn is_debug_record(line: &str) -> bool {
    line.trim_start().starts_with("#dbg_")
}

/// The name or the simple constant that `text` starts with.
pub fn word(text: &str) -> &str {
    let end = match text.get(1..).and_then(|rest| rest.strip_prefix('"')) {
        Some(quoted) => quoted.find('"').map(|length| length + 3),
        None => text.find([' ', ',', '(', ')', ']', '\n']),
    };
    &text[..end.unwrap_or(text.len())]
}

impl Line {
    /// The instruction, without the debug records before it.
    fn code(&self) -> &str {
        let records = self.0.split_inclusive('\n').take_while(|line| is_debug_record(line));
        self.0[records.map(str::len).sum()..].trim_start()
    }

    pub fn label(&self) -> Option<&str> {
        self.0.split_once(':').map(|(label, _)| label).filter(|_| !self.0.starts_with(' '))
    }

    pub fn result(&self) -> Option<&str> {
        self.code().starts_with('%').then(|| word(self.code()))
    }

    fn opcode(&self) -> &str {
        word(&self.code()[self.result().map_or(0, |result| result.len() + " = ".len())..])
    }

    /// Whether another instruction may be put before it.
    pub fn has_room_before(&self) -> bool {
        let leads = ["phi", "landingpad", "cleanuppad", "catchpad", "catchswitch"].contains(&self.opcode());
        self.label().is_none() && !leads
    }

    pub fn is_terminator(&self) -> bool {
        self.0.contains("label %") || ["ret", "resume", "unreachable", "cleanupret"].contains(&self.opcode())
    }

    /// Whether it is an instruction that could stand anywhere in a block.
    pub fn is_movable(&self) -> bool {
        self.has_room_before() && !self.is_terminator()
    }

    pub fn calls_intrinsic(&self) -> bool {
        self.0.contains(INTRINSIC)
    }

    /// The type of its result, if that is easy to tell and intrinsics take such operands.
    pub fn result_type(&self) -> Option<&str> {
        self.result()?;
        let head = self.code().split(['@', '(', ',']).next()?;
        match self.opcode() {
            "alloca" | "getelementptr" => Some("ptr"),
            "icmp" => Some("i1"),
            "cleanuppad" | "catchpad" => Some("token"),
            _ => head.split(' ').rfind(|ty| ["ptr", "token", "i1", "i8", "i32", "i64"].contains(ty)),
        }
    }

    /// Of a call, those that are a name or a simple constant.
    pub fn arguments(&self) -> Vec<Argument<'_>> {
        let Some(callee) = self.0.find('@') else { return Vec::new() };
        let open = callee + word(&self.0[callee..]).len();
        let (mut arguments, mut depth, mut start) = (Vec::new(), 0, open + 1);
        for (offset, character) in self.0[open..].char_indices() {
            let end = open + offset;
            depth += i32::from("([{<".contains(character)) - i32::from(")]}>".contains(character));
            if depth == 0 || depth == 1 && character == ',' {
                let text = self.0.get(start..end).unwrap_or_default().trim_start();
                let last =
                    text.rsplit_once(' ').map(|(_, value)| value).filter(|&value| word(value) == value);
                arguments.extend(last.map(|value| Argument { ty: word(text), value, at: end - value.len() }));
                start = end + 1;
            }
            if depth == 0 {
                break;
            }
        }
        arguments
    }
}
