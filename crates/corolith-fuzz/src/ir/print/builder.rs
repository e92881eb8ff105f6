//! Builds the text of a function in SSA form.

use crate::ir::syntax::Variable;
use crate::ir::value::Type;
use std::fmt::{self, Display, Formatter, Write};

/// Displays as `type name`.
#[derive(Clone, PartialEq, Eq)]
pub struct Operand {
    pub ty: String,
    pub name: String,
}

impl Operand {
    pub fn new(ty: impl Display, name: impl Display) -> Self {
        Self { ty: ty.to_string(), name: name.to_string() }
    }

    pub fn zero(ty: &Type) -> Self {
        Self::new(ty, "zeroinitializer")
    }

    pub fn parameters(types: &[Type]) -> Vec<Self> {
        types.iter().enumerate().map(|(index, ty)| Self::new(ty, format_args!("%p{index}"))).collect()
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The type in which a call returns several values, one, or none.
pub fn aggregate(types: &[String]) -> String {
    match types {
        [] => "void".into(),
        [only] => only.clone(),
        _ => format!("{{ {} }}", list(types)),
    }
}

/// The end of a block, with the values that the variables have there.
pub struct Edge {
    block: String,
    pub variables: Vec<Operand>,
}

/// A loop whose back edge is still to come.
pub struct OpenLoop {
    label: String,
    entry: Edge,
    phis: Vec<(Variable, Operand)>,
    /// Where the phis go in the text.
    position: usize,
}

#[derive(Default)]
pub struct Builder {
    /// The current value of each variable. Loops push their own state behind the program's.
    pub variables: Vec<Operand>,
    /// Text that precedes the function.
    pub globals: String,
    allocas: String,
    body: String,
    block: String,
    names: usize,
}

impl Builder {
    pub fn new(variables: Vec<Operand>) -> Self {
        Self { variables, block: "entry".into(), ..Self::default() }
    }

    pub fn finish(self, head: &str) -> String {
        format!("{}{head} {{\nentry:\n{}{}}}\n\n", self.globals, self.allocas, self.body)
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, line: impl Display) {
        writeln!(self.body, "  {line}").expect("a string takes any text");
    }

    pub fn alloca(&mut self, name: &str, ty: impl Display, alignment: u64) {
        self.allocas += &format!("  {name} = alloca {ty}, align {alignment}\n");
    }

    pub fn value(&mut self, ty: impl Display, instruction: impl Display) -> Operand {
        let name = self.fresh("%v");
        self.line(format_args!("{name} = {instruction}"));
        Operand::new(ty, name)
    }

    pub fn call(&mut self, ty: &str, callee_and_arguments: impl Display) -> Operand {
        self.value(ty, format_args!("call {ty} {callee_and_arguments}"))
    }

    /// Emits a call that returns the [`aggregate`] of `types`, and takes that apart.
    pub fn unpack(&mut self, types: &[String], call: impl Display) -> Vec<Operand> {
        if types.is_empty() {
            self.line(call);
            return Vec::new();
        }
        let whole = self.value(aggregate(types), call);
        if types.len() == 1 { vec![whole] } else { self.fields(&whole, types) }
    }

    pub fn fields(&mut self, whole: &Operand, types: &[String]) -> Vec<Operand> {
        let fields = types.iter().enumerate();
        fields.map(|(index, ty)| self.value(ty, format_args!("extractvalue {whole}, {index}"))).collect()
    }

    pub fn assign(&mut self, variables: &[Variable], values: impl IntoIterator<Item = Operand>) {
        variables.iter().zip(values).for_each(|(&variable, value)| self.variables[variable] = value);
    }

    /// Ends the block.
    pub fn terminate(&mut self, terminator: impl Display) -> Edge {
        self.line(terminator);
        Edge { block: self.block.clone(), variables: self.variables.clone() }
    }

    pub fn jump(&mut self, label: &str) -> Edge {
        self.terminate(format_args!("br label %{label}"))
    }

    pub fn branch(&mut self, condition: &Operand, if_true: &str, if_false: &str) -> Edge {
        self.terminate(format_args!("br {condition}, label %{if_true}, label %{if_false}"))
    }

    /// Starts a block that has one predecessor.
    pub fn follow(&mut self, label: &str, edge: &Edge) {
        self.body += &format!("{label}:\n");
        self.block = label.into();
        self.variables.clone_from(&edge.variables);
    }

    /// Starts a block, with a phi for each variable that all edges have and on which they differ.
    pub fn join(&mut self, label: &str, edges: &[Edge]) {
        self.follow(label, &edges[0]);
        self.variables.truncate(edges.iter().map(|edge| edge.variables.len()).min().unwrap_or(0));
        for variable in 0..self.variables.len() {
            if edges.iter().any(|edge| edge.variables[variable] != self.variables[variable]) {
                self.variables[variable] = self.value(&edges[0].variables[variable].ty, phi(variable, edges));
            }
        }
    }

    /// Starts a loop that may change the `assigned` variables, and carries `state` behind them.
    pub fn open_loop(&mut self, mut assigned: Vec<Variable>, state: Vec<Operand>) -> OpenLoop {
        assigned.extend((self.variables.len()..).take(state.len()));
        assigned.sort_unstable();
        assigned.dedup();
        self.variables.extend(state);
        let label = self.fresh("loop");
        let entry = self.jump(&label);
        self.follow(&label, &entry);
        let mut phis = Vec::new();
        for variable in assigned {
            self.variables[variable].name = self.fresh("%v");
            phis.push((variable, self.variables[variable].clone()));
        }
        OpenLoop { label, entry, phis, position: self.body.len() }
    }

    /// Goes round again if `condition` holds, and otherwise to `exit`.
    pub fn close_loop(&mut self, open: OpenLoop, condition: &Operand, exit: &str) -> Edge {
        let edges = [open.entry, self.branch(condition, &open.label, exit)];
        let phis = open
            .phis
            .iter()
            .map(|(variable, value)| format!("  {} = {}\n", value.name, phi(*variable, &edges)));
        self.body.insert_str(open.position, &phis.collect::<String>());
        let [_, latch] = edges;
        latch
    }
}

fn phi(variable: Variable, edges: &[Edge]) -> String {
    let incoming = edges.iter().map(|edge| format!("[ {}, %{} ]", edge.variables[variable].name, edge.block));
    format!("phi {} {}", edges[0].variables[variable].ty, list(incoming))
}
