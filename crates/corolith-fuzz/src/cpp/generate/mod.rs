//! Makes random programs.
//!
//! They always compile, and are mostly well defined. The oracle has the last word on that, so the
//! rules here only need to keep its rate of refusal low.

mod bulk;
mod calls;
mod control;
mod driver;
mod expr;
mod handles;
mod jumps;
mod memory;
mod nests;
mod owners;
mod rare_paths;
mod signature;
mod stmt;
mod user_code;
mod when_all;

use crate::cpp::design::{Allocator, Design};
use crate::cpp::plan::{Plan, weighted};
use crate::cpp::syntax::*;
use crate::recipe::Feature;
use fastrand::Rng;
use signature::Signature;

pub fn generate(rng: &mut Rng, plan: &Plan) -> Program {
    let mut builder = Builder {
        rng,
        plan,
        signatures: Vec::new(),
        vars: 0,
        current: None,
        budget: 0,
        has_called: false,
        bulk: 0,
        context: Context::default(),
        visible: Vec::new(),
        block: Vec::new(),
    };
    let statics = builder.statics();
    builder.plan_signatures();
    let hook = builder.hook();
    let mut coroutines = (0..plan.coroutines).map(|index| builder.coroutine(index)).collect();
    let abandons = builder.abandons();
    let goals = [
        (plan.has(Feature::Longjmp), Goal::Land),
        (abandons, Goal::Recover),
        (plan.has(Feature::Interrupts), Goal::Interrupt),
        (plan.has(Feature::Crowds), Goal::Crowd),
        (plan.has(Feature::Descents) || plan.has(Feature::Relays), Goal::Nest),
    ];
    let goals = goals.into_iter().filter_map(|(wanted, goal)| wanted.then_some(goal)).collect();
    let mut driver = builder.driver();
    if plan.has(Feature::LoopNests) {
        driver.insert(0, builder.sum_of_nests(&mut coroutines));
    }
    Program {
        goals,
        opaque_trace: plan.opaque,
        shares_dispatch: plan.has(Feature::ComputedGoto),
        statics,
        hook,
        coroutines,
        input: INPUT,
        driver,
        bulk: builder.bulk,
    }
}

const INPUT: Object = Object { var: Var(0), element: Scalar::U64, len: 1, shape: Shape::Single };

struct Builder<'a> {
    rng: &'a mut Rng,
    plan: &'a Plan,
    signatures: Vec<Signature>,
    vars: u32,
    /// The coroutine being written; `None` for the driver and the hook.
    current: Option<usize>,
    /// How many more statements the current function should get.
    budget: u32,
    /// Whether the current function calls a coroutine.
    has_called: bool,
    /// The bytes of the large locals so far.
    bulk: u64,
    context: Context,
    /// The variables in scope, oldest first.
    visible: Vec<Visible>,
    /// The innermost open block. Expressions add to it the declarations that they need.
    block: Block,
}

/// One way to make an `Out`, in a table of weighted choices.
type Rule<B, In, Out> = fn(&mut B, In) -> Out;

type Emitter<B> = fn(&mut B);

/// What the enclosing statements allow.
#[derive(Clone, Copy, Default)]
struct Context {
    nesting: u32,
    loops: u32,
    can_break: bool,
    can_continue: bool,
    can_return: bool,
    can_suspend: bool,
    can_throw: bool,
    /// Set in the hook, which allocators call.
    makes_no_coroutines: bool,
    calls_twins: bool,
    /// How many of the oldest visible variables must not change, because of a `setjmp`.
    frozen: usize,
    /// The current function's depth, where it is known not to be zero.
    positive_depth: Option<Object>,
}

#[derive(Clone, Copy)]
enum Visible {
    Object(Object),
    ReadOnly(Object),
    Owner(Owner),
    Handle(Var),
    /// May be compared, but not asked whether it is done.
    OwnHandle(Var),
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
        if self.plan.fusable { fusable } else { mixed }
    }

    fn allows(&self, feature: Feature) -> bool {
        self.plan.has(feature)
    }

    /// Whether to use a feature here, which the program does this often if it has the feature.
    fn tries(&mut self, feature: Feature, percent: u32) -> bool {
        self.allows(feature) && self.chance(percent)
    }

    fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        weighted(self.rng, choices)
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
        self.has_called = false;
        self.budget = self.rng.u32(self.plan.statements.clone());
        let signature = self.signatures[index].clone();
        let body = self.scope(|this| {
            this.context.can_suspend = true;
            this.context.can_return = true;
            this.context.can_throw = signature.throws;
            signature.params.iter().for_each(|param| this.receive(param));
            this.body(&signature);
        });
        let external = Linkage::External { in_second_file: signature.in_second_file };
        let linkages = [
            (3, Linkage::Static),
            (2, Linkage::Inline),
            (if self.plan.several_files { 8 } else { 2 }, external),
        ];
        Coroutine {
            design: signature.design,
            linkage: self.weighted(&linkages),
            noinline: signature.design.allocator() == Allocator::Hooked || self.chance(self.rate(20, 2)),
            has_twin: self.has_twin(index),
            has_children: self.has_called,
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
        let writable = self.visible[self.context.frozen..].iter().filter_map(|visible| match visible {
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
        let owners = self.visible[self.context.frozen..].iter().filter_map(|visible| match visible {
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
