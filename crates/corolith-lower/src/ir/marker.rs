//! Corolith's own markers: calls that carry facts from stage to stage, through inlining. The
//! cleanup stage replaces them all, so none reaches an object file, or bitcode unless the split is deferred.

use super::dialect;
use super::graph::calls_of;
use super::intrinsic::Intrinsic;
use crate::Set;
use corolith_llvm::{Builder, Call, Function, Instruction, Module, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// `void(handle)`: resumes a coroutine that is not known yet.
    Resume,
    /// `void(handle)`: destroys one.
    Destroy,
    /// `void(handle, function)`, in an unsplit coroutine: resumes `handle`, unless it is null, once the next
    /// suspend is over. `function` is its resume function, or null if that is not known.
    Transfer,
    /// `void()`, in a continuation: it has recorded its state, and what follows may hand it to other code.
    Publishes,
    /// `void(frame, resume, destroy, cleanup)`, in a resume function that may destroy its own frame.
    Own,
    /// `void(i1)`, while a join is opened: its code begins here if the operand is true, and else ends.
    Bracket,
    /// `i1()`: whether a frame is to be allocated. It is, unless a caller elides it.
    Allocates,
    /// `ptr(memory, allocates, resume, destroy, cleanup, size, align)`: starts a frame, and sets
    /// its destroy pointer according to where it lives. See [`crate::analysis::frames::Site`].
    Frame,
    /// `ptr(frame, destroy, cleanup, held)`: the frame if it was allocated, and null if it was elided. `held` is what
    /// its destroy slot holds.
    Allocated,
    /// `void(frame, handle)`, in a ramp: `handle` is destroyed before `frame` is.
    Owns,
    /// `void(function)`, in a cleanup function: keeps the resume function whole for as long as any
    /// elided frame may want it inlined. LLVM guts a function that only metadata refers to.
    Keeps,
    /// `ptr(address)`: the address, which the optimiser must not know yet. See [`crate::prepare::hidden`].
    Hidden,
    /// `void(object)`, until the split: the optimiser must take it that any call may write the object.
    Escape,
    /// `ptr()`, during the split: a parameter of which each continuation has its own.
    Given,
    /// `void(target, source)`: the one async function pointer is to get the context size of the other.
    SameSize,
    /// `void(i1)`, under the option `verify`: the program stops unless the condition holds.
    Claim,
    /// `void()`, in the bitcode of a deferred split. Only a link without the plugin sees it, as an undefined symbol.
    Deferred,
}

const PREFIX: &str = "corolith.";

impl Marker {
    pub const ALL: [Marker; 17] = [
        Marker::Resume,
        Marker::Destroy,
        Marker::Transfer,
        Marker::Publishes,
        Marker::Own,
        Marker::Bracket,
        Marker::Allocates,
        Marker::Frame,
        Marker::Allocated,
        Marker::Owns,
        Marker::Keeps,
        Marker::Hidden,
        Marker::Escape,
        Marker::Given,
        Marker::SameSize,
        Marker::Claim,
        Marker::Deferred,
    ];

    fn suffix(self) -> &'static str {
        match self {
            Marker::Resume => "resume",
            Marker::Destroy => "destroy",
            Marker::Transfer => "transfer",
            Marker::Publishes => "publishes",
            Marker::Own => "own",
            Marker::Bracket => "bracket",
            Marker::Allocates => "allocates",
            Marker::Frame => "frame",
            Marker::Allocated => "allocated",
            Marker::Owns => "owns",
            Marker::Keeps => "keeps",
            Marker::Hidden => "hidden",
            Marker::Escape => "escape",
            Marker::Given => "given",
            Marker::SameSize => "same.size",
            Marker::Claim => "claim",
            Marker::Deferred => {
                "defer-to-link needs -Wl,--load-pass-plugin=$(corolith plugin-path) and -O1 or more in the link"
            }
        }
    }

    pub fn of(value: Value) -> Option<Marker> {
        let callee = value.as_call()?.called_function()?;
        let suffix = &*callee.name_after(PREFIX)?;
        Marker::ALL.into_iter().find(|marker| marker.suffix().as_bytes() == suffix && callee.is_declaration())
    }

    pub fn declaration(self, module: Module) -> Option<Function> {
        module.function(&[PREFIX, self.suffix()].concat()).filter(|function| function.is_declaration())
    }

    pub fn declare(self, module: Module) -> Function {
        if let Some(function) = self.declaration(module) {
            return function;
        }
        let (pointer, flag, number) = (module.pointer(), module.integer(1), module.integer(64));
        let code = module.code_pointer();
        let signature = match self {
            Marker::Resume | Marker::Destroy | Marker::Escape => continuation_type(module),
            Marker::Keeps => module.void().function(&[code]),
            Marker::Transfer => module.void().function(&[pointer, code]),
            Marker::Owns | Marker::SameSize => module.void().function(&[pointer; 2]),
            Marker::Deferred | Marker::Publishes => module.void().function(&[]),
            Marker::Own => module.void().function(&[pointer, code, code, code]),
            Marker::Claim | Marker::Bracket => module.void().function(&[flag]),
            Marker::Allocates => flag.function(&[]),
            Marker::Given => pointer.function(&[]),
            Marker::Hidden => pointer.function(&[pointer]),
            Marker::Frame => pointer.function(&[pointer, flag, code, code, code, number, number]),
            Marker::Allocated => pointer.function(&[pointer, code, code, code]),
        };
        let function = module.add_function([PREFIX, self.suffix()].concat(), signature);
        let attributes = function.attributes();
        match self {
            Marker::Resume | Marker::Destroy => {
                function.set_convention(dialect::CONVENTION);
                // The inliner charges an indirect call less than a direct one, and this stands for the former.
                attributes.set_text("call-inline-cost", "10");
                return function;
            }
            Marker::Transfer => {}
            Marker::Deferred => {
                // Even a shared library cannot leave a hidden symbol undefined.
                function.hide();
                // What follows is then dead, so LLVM's own split never sees a prepared coroutine.
                attributes.add("noreturn");
            }
            Marker::Hidden | Marker::Given => attributes.set_number("memory", 0),
            Marker::Allocates
            | Marker::Publishes
            | Marker::Bracket
            | Marker::Escape
            | Marker::Keeps
            | Marker::SameSize
            | Marker::Claim => attributes.restrict_to_hidden_memory(),
            Marker::Own => {
                attributes.restrict_to_hidden_memory();
                function.parameter_attributes(0).set_uncaptured();
            }
            Marker::Owns => {
                attributes.restrict_to_hidden_memory();
                (0..2).for_each(|index| function.parameter_attributes(index).set_uncaptured());
            }
            Marker::Frame => attributes.restrict_to_argument_memory(),
            Marker::Allocated => attributes.restrict_to_reading_arguments(),
        }
        attributes.add("nounwind");
        if !matches!(self, Marker::Transfer | Marker::Deferred) {
            ["willreturn", "nosync", "nocallback", "nofree"]
                .into_iter()
                .for_each(|name| attributes.add(name));
            attributes.set_text("call-inline-cost", "0");
        }
        if !matches!(self, Marker::Allocated | Marker::Hidden) {
            attributes.add("nomerge");
        }
        function
    }

    pub fn call(self, builder: &Builder, arguments: &[Value]) -> Call {
        builder.call(self.declare(builder.module()), arguments)
    }

    /// Its calls in the whole module.
    pub fn call_sites(self, module: Module) -> Vec<Call> {
        self.declaration(module).map_or_else(Vec::new, Function::call_sites)
    }

    pub fn calls_in(self, function: Function) -> Vec<Call> {
        self.declaration(function.module()).map_or_else(Vec::new, |marker| calls_of(function, marker))
    }
}

/// The functions that call any marker.
pub fn callers(module: Module) -> Set<Function> {
    Marker::ALL.into_iter().flat_map(|marker| marker.call_sites(module)).map(|call| call.function()).collect()
}

/// The type of a resume or destroy function.
pub fn continuation_type(module: Module) -> Type {
    module.void().function(&[module.pointer()])
}

/// What says where control goes from `suspend`.
pub fn transfer_before(suspend: Call) -> Option<Call> {
    suspend.previous().filter(|&previous| is_transfer(previous))?.as_call()
}

/// Whether it says where control goes from the suspend that follows.
pub fn is_transfer(instruction: Instruction) -> bool {
    Marker::of(*instruction) == Some(Marker::Transfer)
        || Intrinsic::of(*instruction) == Some(Intrinsic::Yield)
}
