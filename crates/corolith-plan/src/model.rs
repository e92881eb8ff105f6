//! The planner's input: the control flow of a coroutine as it will be after the split.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// A value in SSA form.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "v");

/// A variable in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(u32);
entity_impl!(LocalId, "local");

/// A field that the ABI needs for as long as the frame exists.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldId(u32);
entity_impl!(FieldId, "field");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// A coroutine to plan. Its first block is the entry.
#[derive(Clone, Debug, Default)]
pub struct Coroutine {
    pub values: PrimaryMap<ValueId, Value>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub fields: PrimaryMap<FieldId, Field>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// Whether the plan is to list what holds its bytes at each block, which only debuggers need.
    pub wants_holders: bool,
    /// Control may return to an earlier block by no edge, as it does to a `setjmp`. What seems dead may
    /// then be read, so nothing shares its bytes.
    pub jumps_back: bool,
    /// Each byte must keep one owner, because a tool remembers what it has held.
    pub forbids_sharing: bool,
    /// No item may begin or end inside a value's slot, so that an optimiser can make one register of each slot.
    pub keeps_slots_whole: bool,
}

/// Size and alignment in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub extent: Extent,
    /// A smaller slot that can hold all that the value may be, at the cost of a conversion.
    pub narrow: Option<Extent>,
    /// The operands of the cheap, pure operation that defines it. They have lower ids.
    pub recipe: Option<Vec<ValueId>>,
    /// The local whose address the recipe turns into a number. That is the same only while it is in the frame.
    pub numbers: Option<LocalId>,
    /// Values that it is a copy of on some path. Sharing a slot with them saves a store.
    pub copies: Vec<ValueId>,
    /// The locals whose address it may be derived from.
    pub points_into: Vec<LocalId>,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub extent: Extent,
    pub residence: Residence,
    /// Other code is given its address, so not every access to it can be rewritten.
    pub exposed: bool,
    pub charge: Charge,
}

/// Whether a local counts against the stack budget, if it is on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charge {
    /// If its events show that stock LLVM would keep it in the frame.
    ByEvents,
    /// Stock would keep it in the frame, for a reason that its events no longer show.
    Always,
    /// It is paid for already, or stock has it on the stack too.
    Never,
}

/// What is known of a local beyond its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residence {
    /// It goes where its events require.
    Anywhere,
    /// If it goes in the frame, it keeps its bytes, so that a debugger never shows another's.
    Exclusive,
    /// Its address must be the same in each turn of its scope, so it is in the frame. It may share its bytes.
    Frame,
    /// It belongs to an inlined callee, so a captured address is dead by the next suspend.
    Callee,
    /// The front end keeps it on the stack, whatever becomes of its contents.
    Stack,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub extent: Extent,
    /// Where the ABI requires it, if anywhere.
    pub offset: Option<u64>,
    /// The suspends at which the ABI needs it, if it can do without it at the others at some cost.
    /// It is written where these are published.
    pub essential_at: Option<Vec<BlockId>>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub kind: BlockKind,
    pub events: Vec<Event>,
    pub successors: Vec<BlockId>,
    /// The [`BlockKind::Suspended`] block that this one's end prepares for. From there on
    /// another thread may resume the coroutine.
    pub publishes: Option<BlockId>,
    /// It is part of the first call, where no register has been lost yet.
    pub in_ramp: bool,
    /// It calls other code, which makes registers dear.
    pub calls: bool,
    /// Its last events belong to a call that ends it, so no step can follow them.
    pub ends_in_call: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BlockKind {
    /// The coroutine runs and owns its frame.
    #[default]
    Running,
    /// The frame may not exist yet, or be freed or in another thread's hands.
    Sealed,
    /// No code: the coroutine waits here. Each successor is a running block with no other
    /// predecessor, entered with no register and a new stack.
    Suspended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Define(ValueId),
    Use(ValueId),
    /// The local comes into scope, with no contents.
    Start(LocalId),
    /// The local goes out of scope.
    End(LocalId),
    /// Some of the local is read or written.
    Access(LocalId),
    /// All of the local is written.
    Overwrite(LocalId),
    /// Until the local ends, any code may access it.
    Capture(LocalId),
}

impl Event {
    pub fn local(self) -> Option<LocalId> {
        match self {
            Event::Define(_) | Event::Use(_) => None,
            Event::Start(local)
            | Event::End(local)
            | Event::Access(local)
            | Event::Overwrite(local)
            | Event::Capture(local) => Some(local),
        }
    }

    /// Whether it uses the contents or the address of a local.
    pub fn touches(self) -> bool {
        matches!(self, Event::Access(_) | Event::Overwrite(_) | Event::Capture(_))
    }
}

/// Something that may take bytes of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    Value(ValueId),
    Local(LocalId),
    Field(FieldId),
}

impl Item {
    pub fn local(self) -> Option<LocalId> {
        match self {
            Item::Local(local) => Some(local),
            _ => None,
        }
    }
}

impl Coroutine {
    pub fn entry(&self) -> BlockId {
        BlockId::new(0)
    }

    pub fn extent(&self, item: Item) -> Extent {
        match item {
            Item::Value(value) => self.values[value].extent,
            Item::Local(local) => self.locals[local].extent,
            Item::Field(field) => self.fields[field].extent,
        }
    }

    /// Values, locals and fields are numbered together, in that order, so that one set can hold them all.
    pub(crate) fn item_count(&self) -> usize {
        self.values.len() + self.locals.len() + self.fields.len()
    }

    pub(crate) fn number(&self, local: LocalId) -> usize {
        self.values.len() + local.index()
    }

    pub(crate) fn field_number(&self, field: FieldId) -> usize {
        self.values.len() + self.locals.len() + field.index()
    }

    pub(crate) fn item(&self, number: usize) -> Item {
        match number.checked_sub(self.values.len()) {
            Some(local) if local < self.locals.len() => Item::Local(LocalId::new(local)),
            Some(beyond) => Item::Field(FieldId::new(beyond - self.locals.len())),
            None => Item::Value(ValueId::new(number)),
        }
    }

    pub(crate) fn is_suspended(&self, block: BlockId) -> bool {
        self.blocks[block].kind == BlockKind::Suspended
    }
}
