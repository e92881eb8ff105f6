// The opaque side of a generated program: allocator, scheduler, threads and the test harness.
#include <coroutine>
#include <type_traits>

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long;
using i128 = __int128;
using Handle = std::coroutine_handle<>;

// Declared by hand, because standard headers would dominate the compile time.
extern "C" {
u64 pthread_self() noexcept __attribute__((const));
int* __errno_location() noexcept __attribute__((const));
int pthread_create(u64*, const void*, void* (*)(void*), void*) noexcept;
int pthread_join(u64, void**);
int dprintf(int, const char*, ...);
int fork() noexcept;
int waitpid(int, int*, int);
unsigned alarm(unsigned) noexcept;
[[noreturn]] void _exit(int);
int _setjmp(void*) noexcept __attribute__((returns_twice));
[[noreturn]] void _longjmp(void*, int) noexcept;
}

// Weak, so that no fact about the body reaches callers; optnone keeps that true under LTO.
#ifdef __clang__
#define OPAQUE __attribute__((weak, noinline, optnone))
#else
#define OPAQUE __attribute__((weak, noipa))
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZER_ALLOCATES
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer)
#define SANITIZER_ALLOCATES
#endif
#endif

struct Error { u64 code; };

constexpr int slot_count = 4;
struct World {
  u64 checksum = 1;
  Handle slots[slot_count];
  Handle kept, listener;
  void* exposed = nullptr;
  u64 (*bump_exposed)(void*) noexcept = nullptr;
  u64 threads_started = 0;
  const void* escaped = nullptr;
  void (*hook)() noexcept = nullptr;
  u8 pool = 0;
  bool armed = false;
  // Large enough for a jmp_buf.
  alignas(16) u64 landing[64] = {};
};
inline World world;
inline thread_local u64 thread_number;

[[noreturn]] OPAQUE void fail(const char* why) noexcept {
  dprintf(1, "%s\n", why);
  _exit(1);
}

inline void record(u64 event) noexcept {
#ifdef PRINT_EVENTS
  dprintf(1, "%lu\n", event);
#endif
  world.checksum = world.checksum * 0x9E3779B97F4A7C15ul + event;
}
OPAQUE void record_opaquely(u64 event) noexcept { record(event); }
OPAQUE void* launder(void* pointer) noexcept { return pointer; }
OPAQUE void check_alignment(void* pointer, u64 alignment) noexcept {
  if ((u64)pointer % alignment) fail("a local is misaligned");
}
OPAQUE void poke() noexcept {
  if (world.exposed) record(world.bump_exposed(world.exposed));
}
OPAQUE void jump_if_armed() noexcept {
  if (world.armed) world.armed = false, _longjmp(world.landing, 1);
}

// `meter.hpp` has the versions that measure.
namespace meter {
#ifdef MEASURE
void note_block(u64 size, int change) noexcept;
void note_rest() noexcept;
void run_thread(void* (*start)(void*), void* argument) noexcept;
void run_driver(void (*driver)(u64), u64 input);
#else
inline void note_block(u64, int) noexcept {}
inline void note_rest() noexcept {}
inline void run_thread(void* (*start)(void*), void* argument) noexcept {
  u64 thread;
  if (pthread_create(&thread, nullptr, start, argument)) fail("cannot start a thread");
  pthread_join(thread, nullptr);
}
inline void run_driver(void (*driver)(u64), u64 input) { driver(input); }
#endif
}  // namespace meter

enum class Allocator : u64 { Global = 0x610BA1, Custom = 0xC0570, Hooked = 0x400CED };

namespace heap {
inline long live_blocks;

#ifdef SANITIZER_ALLOCATES
OPAQUE void* allocate(u64 size, Allocator) { return ++live_blocks, ::operator new(size); }
OPAQUE void release(void* block, u64 size, Allocator) noexcept { --live_blocks, ::operator delete(block, size); }
inline u64 position() noexcept { return 0; }
inline void reset(u64) noexcept {}
inline void check_poison() {}
#else
// Blocks are not reused within a run, so a late write to one is still there at the end.
struct Header { u64 size; Allocator allocator; };
constexpr u8 junk = 0xA5, poison = 0xDD;
constexpr Allocator freed{};
alignas(64) inline u8 arena[1 << 26];
inline u64 used;

// The size of a block with its header and a red zone.
inline u64 footprint(u64 size) { return sizeof(Header) + (size + 31) / 16 * 16; }

OPAQUE void* allocate(u64 size, Allocator allocator) {
  if (footprint(size) > sizeof arena - used) fail("the arena is full");
  Header* header = (Header*)(arena + used);
  used += footprint(size);
  __builtin_memset(header, poison, footprint(size));
  *header = {size, allocator};
  ++live_blocks;
  meter::note_block(size, 1);
  return __builtin_memset(header + 1, junk, size);
}

OPAQUE void release(void* block, u64 size, Allocator allocator) noexcept {
  if ((u64)block - (u64)arena >= used) fail("deleted memory that was not allocated");
  Header* header = (Header*)block - 1;
  if (header->allocator == freed) fail("deleted a block twice");
  if (header->allocator != allocator) fail("deleted a block that this allocator did not return");
  if (header->size != size) fail("deleted a block with the wrong size");
  header->allocator = freed;
  --live_blocks;
  meter::note_block(size, -1);
  __builtin_memset(block, poison, size);
}

OPAQUE u64 position() noexcept { return used; }

// A real arena would now hand out again all that follows `start`.
OPAQUE void reset(u64 start) noexcept {
  for (u64 at = start; at < used; at += footprint(((Header*)(arena + at))->size))
    if (((Header*)(arena + at))->allocator != freed) fail("a block outlived its arena");
}

OPAQUE void check_poison() {
  for (u64 at = 0; at < used;) {
    u64 end = at + footprint(((Header*)(arena + at))->size);
    for (at += sizeof(Header); at < end; ++at)
      if (arena[at] != poison) fail("wrote to a freed block, or past the end of one");
  }
  used = 0;
}
#endif
}  // namespace heap

#if !defined(SANITIZER_ALLOCATES) && !defined(LIBRARY_NEW)
OPAQUE void* operator new(u64 size) { return heap::allocate(size, Allocator::Global); }
OPAQUE void operator delete(void* block, u64 size) noexcept { heap::release(block, size, Allocator::Global); }
OPAQUE void operator delete(void* block) noexcept { operator delete(block, ((heap::Header*)block)[-1].size); }
#endif

// Overwrites whatever a suspended coroutine wrongly left on the native stack.
OPAQUE void scrub_stack() noexcept {
  u8 bytes[8192];
  launder(__builtin_memset(bytes, 0xCB, sizeof bytes));
}

#ifdef __cpp_exceptions
#define THROW(...) throw __VA_ARGS__
inline void resume_catching(Handle handle) noexcept {
  try { handle.resume(); } catch (Error& error) { record(error.code); }
}
inline u64 current_error() noexcept {
  try { throw; } catch (Error& error) { return error.code; }
}
#else
#define THROW(...) __builtin_trap()
inline void resume_catching(Handle handle) noexcept { handle.resume(); }
inline u64 current_error() noexcept { __builtin_trap(); }
#endif

OPAQUE void resume_and_catch(Handle handle) noexcept {
  scrub_stack();
  resume_catching(handle);
}

OPAQUE void* thread_main(void* frame) {
  thread_number = ++world.threads_started;
  resume_and_catch(Handle::from_address(frame));
  return nullptr;
}

OPAQUE void resume_on_thread(Handle handle) noexcept { meter::run_thread(thread_main, handle.address()); }

OPAQUE u64 identify_thread(u64 self, int* error_number) noexcept {
  if (self != pthread_self() || error_number != __errno_location()) fail("used another thread's identity");
  return thread_number;
}

OPAQUE void drain(u64 limit, bool on_thread) noexcept {
  meter::note_rest();
  for (int slot = 0, idle = 0; limit && idle < slot_count; slot = (slot + 1) % slot_count) {
    Handle handle = world.slots[slot];
    if (!handle) { ++idle; continue; }
    world.slots[slot] = nullptr;
    idle = 0;
    --limit;
    poke();
    on_thread ? resume_on_thread(handle) : resume_and_catch(handle);
    meter::note_rest();
  }
}

struct Run { u64 input, checksum; };
struct Case { u64 seed; void (*driver)(u64); const Run* runs; int run_count; };

OPAQUE void check_run(const Case& test, const Run& run) {
#ifdef PRINT_EVENTS
  dprintf(1, "input %lu\n", run.input);
#endif
  world = {};
  scrub_stack();
  meter::run_driver(test.driver, run.input);
  if (world.checksum != run.checksum) {
    dprintf(1, "input %lu: ", run.input);
    fail("wrong trace");
  }
  if (heap::live_blocks) fail("leaked a frame");
  heap::check_poison();
}

// Each case gets a process, so that a crash or a hang is pinned to its seed.
OPAQUE int check_cases(const Case* cases, int count) {
  int failures = 0;
  for (const Case* test = cases; test != cases + count; ++test) {
    // A miscompiled case can fall through into this loop, and would then fork for ever.
    static volatile bool in_case;
    if (in_case) fail("ran off the end of a function");
    int status, child = fork();
    if (child == 0) {
      in_case = true;
      alarm(10);
      for (int i = 0; i < test->run_count; ++i) check_run(*test, test->runs[i]);
      _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) fail("cannot start a process");
    if (status & 127) dprintf(1, "killed by signal %d\n", status & 127);
    dprintf(1, "seed %lu %s\n", test->seed, status ? "failed" : "passed");
    failures += status != 0;
  }
  return failures != 0;
}
