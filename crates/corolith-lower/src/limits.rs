//! The cost model: every limit on elision and fusion, with its reason.
//!
//! Together they keep a program built with Corolith from needing much more heap, stack, code or compile time
//! than with stock LLVM. The options `stack-budget`, `frame-budget` and `fusion-limit` are three more.

// The heap.

/// The bytes that a sleeping coroutine may hold for children that are not alive. Allocators round by as much.
pub const SLACK: u64 = 256;
/// A large frame may have more slack: one part in this many of what it uses.
pub const SLACK_DIVISOR: u64 = 4;
/// The bytes of children in one frame, which it holds also while it has not started or is done. That is a page
/// and its frame: beside more, an allocation costs little.
pub const IDLE_BYTES: u64 = 4608;
/// The bytes of `coro_await_elidable` children that are no slack, as the programmer has asked for them.
pub const VOUCHED_BYTES: u64 = 1024;

// The cache of freed frames. Its symbols have a version, which must change with these.

/// The bytes that one thread's cache may hold, with its table. That is a deep recursion's worth of usual frames.
pub const CACHE_BYTES: u64 = 32 * 1024;
/// The largest frame that is cached. The table has a word for each size, and few frames are larger.
pub const CACHED_FRAME_BYTES: u64 = 2048;
/// After how many blocks that found no room the other sizes are freed. A scan of the table is little beside so many.
pub const CACHE_REFUSALS: u64 = 1021;

// The native stack.

/// The bytes that a function may gain if it calls itself. A usual stack then still holds 25,000 calls.
pub const RECURSIVE_STACK: u64 = 256;
/// The same if it only might, through unknown code. Most functions might, and few do.
pub const REENTRANT_STACK: u64 = 512;
/// The most bytes of locals in a destroy function that the trampoline calls for each resumption.
pub const ASKED_STACK: u64 = 128;

// Code. A module may grow by a share of the code of the coroutines and creators that have been visited so far.
// Growth and tidying go by weight, and sizes by instructions.

/// The share, in percent, for code that a loop or a recursion runs. It keeps any file below twice stock's size.
pub const HOT_GROWTH: i64 = 20;
/// The share for other code. It keeps large programs, which are mostly such code, near stock's size.
pub const COLD_GROWTH: i64 = 12;
/// What any module may gain besides, up to doubling, since a copy is at its largest before it is simplified.
pub const FREE_GROWTH: i64 = 540;
/// How much of that doubling is kept for the cache of frames, where a recursion needs it. It is twice the cache's
/// weight, since the other allowances come on top.
pub const CACHE_RESERVE: i64 = 360;
/// The other code that earns no growth. A task type and a container bring as much, and it is all inlined.
pub const ACCESSORS: i64 = 1500;
/// What hot code may gain on top of that in a module with other code, which then hardly grows by it.
pub const HOT_BONUS: i64 = 1000;
/// That bonus is at most one part in this many of the other code. Most of that is inlined, and so counted twice.
pub const BONUS_DIVISOR: i64 = 3;
/// The helpers that are inlined are at most one part in this many of the other code.
pub const HELPER_DIVISOR: i64 = 12;
/// The size, in percent of stock's, that the cache may bring a module to. It is below 200 since both are estimates.
pub const HOT_SIZE_WITH_CACHE: i64 = 185;
/// The same if no frame is seen to be made often. Little is at stake then, and unrolling may yet add much.
pub const COLD_SIZE_WITH_CACHE: i64 = 135;

/// The largest helper that is inlined into a hot coroutine. Beside more code the call hardly counts.
pub const HELPER_SIZE: usize = 300;
/// How many levels of helpers are inlined.
pub const HELPER_DEPTH: usize = 3;
/// The largest ramp that is inlined so that its frame can be embedded. It runs once for each frame.
pub const RAMP_SIZE: u64 = 1500;
/// The same when optimising for size: about what the allocation and the call take.
pub const SMALL_RAMP_SIZE: u64 = 30;
/// The largest function that is inlined to see what it does with a handle. Destructors and awaiters are smaller.
pub const OWNER_SIZE: usize = 120;
/// The same when optimising for size.
pub const SMALL_OWNER_SIZE: usize = 12;
/// The same for one that destroys the handle. That saves the allocation, and the owner's own tests and destroys.
pub const SMALL_DESTROYER_SIZE: usize = 40;
/// The largest one that is inlined at a call which a profile finds cold: about what LLVM inlines without a profile.
pub const COLD_CALL_SIZE: usize = 60;
/// The largest continuation that is fused where that saves only the call.
pub const CALL_SIZE: u64 = 40;
/// The same for the part of a destroy function that runs in one state, which also saves a dispatch.
pub const ENDING_SIZE: u64 = 60;
/// The largest destroy function that is searched for that part, since each search simplifies a copy.
pub const DESTROY_SIZE: usize = 1500;
/// The same for a resume function, of which a transfer may need only a part.
pub const EXCERPT_SIZE: usize = 3000;
/// The largest frame that is destroyed by way of a copy. A larger one is unlikely to fit in registers.
pub const RELOCATED_BYTES: u64 = 512;
/// The largest frame that is kept in values until its address is needed.
pub const SECLUDED_BYTES: u64 = 1024;
/// How many calls and atomic accesses may be replaced to fuse a join, for each of its frames and locals.
pub const JOIN_EDITS: usize = 4;
/// How many values a short circuit keeps in registers where more than so many of its early returns meet.
pub const MERGED_VALUES: usize = 8;
/// How many addresses in a new block are searched for the function that frees it.
pub const DERIVED_ADDRESSES: usize = 64;
/// The most frames that are fused at one await. Each takes two copies of its code.
pub const RELAY_FRAMES: usize = 6;
/// The largest coroutine that gets a resume function for each state. In a larger one the dispatch hardly counts.
pub const SPECIALIZED_SIZE: usize = 1500;
/// What each of those may repeat, besides half of the whole: about what its dispatch would take.
pub const SPECIALIZED_ALLOWANCE: usize = 12;
/// The heaviest loop that is made an inner loop again. In a heavier one the loop's own work hardly counts.
pub const INNER_LOOP_WEIGHT: u64 = 150;
/// The greatest constant bound of a loop that is better unrolled than vectorised.
pub const SHORT_LOOP: u64 = 16;
/// What a function may gain for its loops even if fusion has used up the module's room, up to doubling. It
/// buys the most speed of any growth: a few instructions make a loop several times as fast.
pub const NEST_ALLOWANCE: u64 = 40;
/// The most code that is copied so that each state of a fused generator has its own way through a loop.
pub const THREADED_WEIGHT: u64 = 400;

// Compile time.

/// How often the code that has been visited may be simplified again, on average. Each time costs about a tenth
/// of what compiling it does.
pub const TIDYING: i64 = 4;
/// The weight that any module may have simplified besides. That takes about as long as a standard header.
pub const FREE_TIDYING: i64 = 3000;
/// What hot code may take on top of that in a module with other code, whose front end takes far longer.
pub const HOT_TIDYING: i64 = 20_000;
/// That bonus is at most this many times the other code.
pub const BONUS_TIDYING: i64 = 8;
/// The size at which each instruction takes twice as long to simplify. Some of LLVM's passes are quadratic.
pub const LARGE_FUNCTION: i64 = 2000;
/// How often fusing a child mostly takes that: after its resumes, its fields and its destroys.
pub const TIDYINGS_TO_FUSE: i64 = 3;
/// How often the cuts between a step and its detour are moved up. Each time plans all of them again.
pub const CUT_MOVES: usize = 8;
/// How many stretches of one object are told apart by what they point to. Owners and promises have fewer members.
pub const MEMBERS: usize = 64;
/// How often one function is worked on. In a cycle of calls, each inlining uncovers another.
pub const VISITS: u32 = 3;
/// How many objects and calls may lie between a function and a handle that it owns.
pub const OWNER_DEPTH: usize = 6;
/// The steps that the analyses of one reading may take for each instruction, which keeps them linear.
pub const STEPS_PER_INSTRUCTION: usize = 24;
/// And the steps that they may take besides, mostly in callees.
pub const FREE_STEPS: usize = 50_000;
/// How deep a pointer is followed into callees. Accessors nest no deeper once they are inlined.
pub const CALL_DEPTH: u32 = 5;
/// How many callees are read to prove that code runs nothing unknown. Code that calls more mostly does.
pub const CALLEES: usize = 24;
/// How many functions are searched for a loop or a recursion around a function.
pub const SEARCHED_FUNCTIONS: usize = 64;
/// How many blocks are searched for one inner loop, or for the ways that one state takes. It keeps both linear.
pub const NEST_BLOCKS: usize = 64;
/// How often the states in one function are threaded. Each time frees those of one more stage of a pipeline.
pub const THREADINGS: usize = 3;
/// How many different sets of values may be one handle on entry to a block. Each is a walk of its own.
pub const HANDLE_VARIANTS: usize = 8;
/// How many constants are remembered on a way through a function. Few flags of cleanups are open at once.
pub const PATH_CONSTANTS: usize = 16;
/// How many places in an object one pointer is tracked at. Each access through it is repeated for each.
pub const OFFSETS: usize = 6;
/// The most values that such a pointer may be made from. It bounds the depth of recursion.
pub const POINTER_SOURCES: usize = 256;
/// How many operations deep a constant is looked for. The flags of cleanups lie no deeper.
pub const FOLD_DEPTH: u32 = 4;

// Explaining a refusal. These change no code.

/// How many uses are looked at to see what becomes of one handle.
pub const CUSTODY_STEPS: usize = 4000;
/// How many pointers may lead from a value to that frame: the handle, its owner, an awaiter and what holds that.
pub const CUSTODY_DEPTH: usize = 4;
