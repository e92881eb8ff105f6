//! Makes random programs.
//!
//! They always compile, and are mostly well defined. The oracle has the last word on that, so the
//! rules here only need to keep its rate of refusal low.

mod calls;
mod driver;
mod expr;
mod signature;
mod stmt;

use crate::cpp::design::Design;
use crate::cpp::syntax::*;
use crate::recipe::{Feature, Profile, Recipe};
use fastrand::Rng;
use signature::Signature;

/// Makes a program of `count` coroutines.
pub fn generate(rng: &mut Rng, recipe: &Recipe, count: usize) -> Program {
    let fusable = recipe.profile == Profile::Fusable;
    let opaque = rng.u32(..100) < if fusable { 25 } else { 75 };
    let mut builder = Builder {
        rng,
        recipe,
        fusable,
        opaque,
        signatures: Vec::new(),
        vars: 0,
        current: None,
        budget: 0,
        context: Context::default(),
        visible: Vec::new(),
        block: Vec::new(),
    };
    builder.plan_signatures(count);
    let coroutines = (0..count).map(|index| builder.coroutine(index)).collect();
    let input = builder.single(Scalar::U64);
    Program { opaque_trace: opaque, coroutines, input, driver: builder.driver(input) }
}

struct Builder<'a> {
    rng: &'a mut Rng,
    recipe: &'a Recipe,
    fusable: bool,
    /// Whether coroutine bodies may call opaque functions.
    opaque: bool,
    signatures: Vec<Signature>,
    vars: u32,
    /// The coroutine being written; `None` for the driver.
    current: Option<usize>,
    /// How many more statements the current function should get.
    budget: u32,
    context: Context,
    /// The variables in scope, oldest first.
    visible: Vec<Visible>,
    /// The innermost open block. Expressions add to it the declarations that they need.
    block: Block,
}

/// One way to make an `Out`, in a table of weighted choices.
type Rule<B, In, Out> = fn(&mut B, In) -> Out;

/// What the enclosing statements allow.
#[derive(Clone, Copy, Default)]
struct Context {
    nesting: u32,
    loops: u32,
    can_break: bool,
    can_suspend: bool,
    can_throw: bool,
    /// The current function's depth, where it is known not to be zero.
    positive_depth: Option<Object>,
}

#[derive(Clone, Copy)]
enum Visible {
    Object(Object),
    ReadOnly(Object),
    Owner(Owner),
    /// Moved from or awaited.
    Spent,
}

#[derive(Clone, Copy)]
struct Owner {
    var: Var,
    maker: usize,
    /// The number of loops around the declaration; `None` for a reference.
    loops: Option<u32>,
}

impl Builder<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// Picks between the rates of the mixed and the fusable profile.
    fn rate(&self, mixed: u32, fusable: u32) -> u32 {
        if self.fusable { fusable } else { mixed }
    }

    fn allows(&self, feature: Feature) -> bool {
        self.recipe.allows(feature)
    }

    fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        let mut roll = self.rng.u32(..choices.iter().map(|choice| choice.0).sum::<u32>());
        for &(weight, choice) in choices {
            if roll < weight {
                return choice;
            }
            roll -= weight;
        }
        unreachable!("the roll is less than the total")
    }

    fn pick<T>(&mut self, candidates: Vec<T>) -> Option<T> {
        self.rng.choice(candidates)
    }

    fn var(&mut self) -> Var {
        self.vars += 1;
        Var(self.vars)
    }

    fn object(&mut self, element: Scalar, len: usize, shape: Shape) -> Object {
        let var = self.var();
        Object { var, element, len, shape }
    }

    fn single(&mut self, element: Scalar) -> Object {
        self.object(element, 1, Shape::Single)
    }

    fn scalar(&mut self) -> Scalar {
        use Scalar::*;
        let common = [U8, I8, U16, I16, U32, I32, I32, U64, U64, U64, Float, Double, Double];
        if self.chance(6) {
            self.weighted(&[(1, I128), (1, LongDouble)])
        } else {
            common[self.rng.usize(..common.len())]
        }
    }

    fn signature(&self) -> Option<&Signature> {
        self.current.map(|index| &self.signatures[index])
    }

    fn design(&self) -> Option<Design> {
        self.signature().map(|signature| signature.design)
    }

    fn emit(&mut self, stmt: Stmt) {
        self.block.push(stmt);
    }

    /// Collects what `contents` emits into a block with a scope of its own.
    fn scope(&mut self, contents: impl FnOnce(&mut Self)) -> Block {
        let (context, visible) = (self.context, self.visible.len());
        let outer = std::mem::take(&mut self.block);
        self.context.nesting += 1;
        contents(self);
        self.context = context;
        self.visible.truncate(visible);
        std::mem::replace(&mut self.block, outer)
    }

    fn coroutine(&mut self, index: usize) -> Coroutine {
        self.current = Some(index);
        self.budget = if self.chance(8) { 16 } else { self.rng.u32(1..7) };
        let signature = self.signatures[index].clone();
        let body = self.scope(|this| {
            this.context.can_suspend = true;
            this.context.can_throw = signature.throws;
            signature.params.iter().for_each(|param| this.receive(param));
            this.body(&signature);
        });
        let linkages = [(3, Linkage::Static), (2, Linkage::Inline), (2, Linkage::External)];
        Coroutine {
            design: signature.design,
            linkage: self.weighted(&linkages),
            noinline: self.chance(self.rate(20, 2)),
            params: signature.params,
            body,
        }
    }

    fn receive(&mut self, param: &Param) {
        self.visible.push(match *param {
            Param::Value(object) | Param::Record(object) | Param::Pointer(object) => Visible::Object(object),
            Param::Depth(object) => Visible::ReadOnly(object),
            Param::Owned { var, maker } => Visible::Owner(Owner { var, maker, loops: Some(0) }),
            Param::Lent { var, maker } => Visible::Owner(Owner { var, maker, loops: None }),
            Param::Token(_) => return,
        });
    }

    fn writable_objects(&self) -> Vec<Object> {
        let writable = self.visible.iter().filter_map(|visible| match visible {
            Visible::Object(object) => Some(*object),
            _ => None,
        });
        writable.collect()
    }

    fn readable_objects(&self) -> Vec<Object> {
        let readable = self.visible.iter().filter_map(|visible| match visible {
            Visible::Object(object) | Visible::ReadOnly(object) => Some(*object),
            _ => None,
        });
        readable.collect()
    }

    fn owners(&self) -> Vec<Owner> {
        let owners = self.visible.iter().filter_map(|visible| match visible {
            Visible::Owner(owner) => Some(*owner),
            _ => None,
        });
        owners.collect()
    }
}

/// A weight that counts only where the choice is possible.
fn when(possible: bool, weight: u32) -> u32 {
    if possible { weight } else { 0 }
}
