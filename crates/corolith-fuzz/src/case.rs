//! A program together with what it must do.

use crate::recipe::{Abi, Recipe};
use crate::style::Style;
use crate::{cpp, ir};
use fastrand::Rng;

const INPUTS: [u64; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 9, 14, 27, 60];
const MIN_RUNS: usize = INPUTS.len() / 2;
/// How many programs are drawn for one plan, before that is taken to have no good ones.
const DRAWS_PER_PLAN: usize = 100;

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    /// The inputs on which the program is well defined.
    pub runs: Vec<Run>,
    pub(crate) program: Program,
    pub(crate) style: Style,
}

#[derive(Clone, Debug)]
pub(crate) enum Program {
    Cpp(cpp::Program),
    Ir(ir::Program),
}

/// What a well-defined run did.
pub struct Observation {
    pub events: Vec<u64>,
    /// Whether the run entered each coroutine, and did each other thing that the program was written for.
    pub reached: Vec<bool>,
    pub course: Course,
}

/// The events that the oracle expects for one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub input: u64,
    pub events: Vec<u64>,
    pub(crate) course: Course,
}

/// What the bounds on the heap and the native stack of a run in C++ depend on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Course {
    /// How many different coroutines and ordinary functions ran.
    pub functions: u64,
    /// The most resumptions and recursive calls that were on the native stack at once.
    pub nesting: u64,
    /// For each moment at which the driver has everything asleep, whether the heap is bounded there.
    pub rests: Vec<bool>,
}

impl Case {
    /// Draws programs until one is mostly well defined and has no dead coroutine or goal.
    pub fn generate(seed: u64, recipe: &Recipe) -> Self {
        let mut rng = Rng::with_seed(seed);
        let style = Style::of(seed, recipe);
        loop {
            // A plan serves many draws, or the refusals would favour small and simple programs.
            let draw: &dyn Fn(&mut Rng) -> Program = if recipe.abi == Abi::Switch {
                let plan = cpp::Plan::draw(&mut rng, recipe, style);
                &move |rng| Program::Cpp(cpp::generate(rng, &plan))
            } else {
                let count = [2, 2, 2, 3, 3, 3, 4, 5][rng.usize(..8)];
                &move |rng| Program::Ir(ir::generate(rng, recipe, count))
            };
            for _ in 0..DRAWS_PER_PLAN {
                let (case, reaches_all) = Self::observe(seed, style, draw(&mut rng));
                if reaches_all && case.runs.len() >= MIN_RUNS {
                    return case;
                }
            }
        }
    }

    /// Asks the oracle. Also returns whether its runs reach every coroutine and goal between them.
    pub(crate) fn observe(seed: u64, style: Style, program: Program) -> (Self, bool) {
        let mut reached = Vec::new();
        let mut runs = Vec::new();
        for input in INPUTS {
            let observation = match &program {
                Program::Cpp(program) => cpp::interpret(program, input),
                Program::Ir(program) => ir::interpret(program, input),
            };
            if let Some(observation) = observation {
                reached.resize(observation.reached.len(), false);
                reached.iter_mut().zip(observation.reached).for_each(|(ever, now)| *ever |= now);
                runs.push(Run { input, events: observation.events, course: observation.course });
            }
        }
        (Self { seed, runs, program, style }, !reached.contains(&false))
    }
}

impl Run {
    /// What `record` in `cpp/runtime.hpp` makes of the events.
    pub(crate) fn checksum(&self) -> u64 {
        let record = |sum: u64, event: &u64| sum.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(*event);
        self.events.iter().fold(1, record)
    }
}
