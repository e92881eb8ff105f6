
// What programs in LLVM IR call. It follows `cpp/runtime.hpp`, in a translation unit of its own.

// Precedes each block. Guard bytes follow it at once, whatever its size.
struct Prefix { void* start; u64 size, alignment; };
constexpr u64 guard_size = 64;
constexpr u8 guard_byte = 0x6B;
static u64 padded_size(u64 size, u64 alignment) { return sizeof(Prefix) + 3 * alignment + size + guard_size; }

// Tasks take turns, but each keeps its events until all are done: the oracle runs one at a time.
using Wake = void (*)(void* context, u64 word);
struct Task { Wake wake; void* context; u64 word, event_count, events[1 << 14]; };
static Task tasks[4], *running;

extern "C" {
void observe(u64 event) {
  if (!running) return record(event);
  if (running->event_count == sizeof running->events / sizeof event) fail("too many events");
  running->events[running->event_count++] = event;
}

u64 hide(u64 word) { return word; }
void scrub() { scrub_stack(); }

void* expose(void* local, u64 alignment) {
  check_alignment(local, alignment);
  return local;
}

void touch(u64* words, u64 count) {
  for (u64 i = 0; i < count; ++i) observe(words[i]++);
}

// The block is never aligned better than it has to be.
void* allocate_aligned(u64 size, u64 alignment) {
  void* start = heap::allocate(padded_size(size, alignment), Allocator::Custom);
  u64 block = ((u64)start + sizeof(Prefix) + alignment - 1) & -alignment | alignment;
  ((Prefix*)block)[-1] = {start, size, alignment};
  __builtin_memset((u8*)block + size, guard_byte, guard_size);
  return (void*)block;
}

// A retcon allocator is not told the alignment, so it has to satisfy any.
void* allocate(u64 size) { return allocate_aligned(size, 64); }

void* allocate_context(const u32* descriptor, u64 alignment) { return allocate_aligned(descriptor[1], alignment); }

void release(void* block) {
  Prefix prefix = ((Prefix*)block)[-1];
  if ((u64)block - (u64)prefix.start > padded_size(0, 64)) fail("released something that is not a live block");
  for (u64 i = 0; i < guard_size; ++i)
    if (((u8*)block)[prefix.size + i] != guard_byte) fail("wrote past the end of a buffer, frame or context");
  heap::release(prefix.start, padded_size(prefix.size, prefix.alignment), Allocator::Custom);
}

void* relocate(void* buffer) {
  Prefix prefix = ((Prefix*)buffer)[-1];
  void* moved = __builtin_memcpy(allocate_aligned(prefix.size, prefix.alignment), buffer, prefix.size);
  release(buffer);
  return moved;
}

void enqueue(Wake wake, void* context, u64 word) {
  running->wake = wake;
  running->context = context;
  running->word = ~word;
}

void run_tasks(Wake start, u64 input, u64 count) {
  for (u64 i = 0; i < count; ++i) tasks[i].wake = start, tasks[i].word = input + i, tasks[i].event_count = 0;
  for (u64 i = 0, idle = 0; idle < count; i = (i + 1) % count) {
    running = tasks + i;
    Wake wake = running->wake;
    if (!wake) { ++idle; continue; }
    idle = 0;
    running->wake = nullptr;
    scrub_stack();
    wake(running->context, running->word);
  }
  running = nullptr;
  for (u64 i = 0; i < count; ++i)
    for (u64 at = 0; at < tasks[i].event_count; ++at) record(tasks[i].events[at]);
}

extern const Case cases[];
extern const int case_count;
}

int main() { return check_cases(cases, case_count); }
