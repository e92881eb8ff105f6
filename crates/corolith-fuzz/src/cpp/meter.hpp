
// With -DMEASURE, prints what each run takes of the heap and the native stack, for `resources/usage.rs`.
// Only opaque functions call these, so the program's own code is compiled as it is without them.
#ifdef MEASURE
#ifdef SANITIZER_ALLOCATES
#error "a sanitizer changes the heap and the stack that are to be measured"
#endif

extern "C" {
void* mmap(void*, u64, int, int, int, long) noexcept;
int munmap(void*, u64) noexcept;
int pthread_attr_init(void*) noexcept;
int pthread_attr_setstack(void*, void*, u64) noexcept;
}

namespace meter {
struct Blocks { u64 size, count; };
inline Blocks live[256];
inline u64 sizes, heap_bytes, peak_heap, deepest_stack;
inline u8* driver_stack;

OPAQUE void note_block(u64 size, int change) noexcept {
  u64 at = 0;
  while (at < sizes && live[at].size != size) ++at;
  if (at == sizeof live / sizeof *live) fail("too many sizes of block to measure");
  if (at == sizes) live[sizes++] = {size, 0};
  live[at].count += change;
  heap_bytes += size * change;
  if (heap_bytes > peak_heap) peak_heap = heap_bytes;
}

OPAQUE void note_rest() noexcept {
  dprintf(1, "usage rest %lu", driver_stack - (u8*)__builtin_frame_address(0));
  for (u64 at = 0; at < sizes; ++at)
    if (live[at].count) dprintf(1, " %lu*%lu", live[at].count, live[at].size);
  dprintf(1, "\n");
}

// A new stack is all zeros. The search for its last other byte ends after a gap that no frame could leave.
constexpr u64 stack_size = 64 << 20, widest_gap = 1 << 20;

OPAQUE u64 written_depth(const u8* top) noexcept {
  static const u8 zeros[4096] = {};
  u64 depth = 0;
  for (u64 at = sizeof zeros; at <= stack_size && at <= depth + widest_gap; at += sizeof zeros)
    if (__builtin_memcmp(top - at, zeros, sizeof zeros)) depth = at;
  while (depth && !*(top - depth)) --depth;
  return depth;
}

OPAQUE void run_thread(void* (*start)(void*), void* argument) noexcept {
  constexpr int read_write = 0x3, private_anonymous = 0x22;
  u8* stack = (u8*)mmap(nullptr, stack_size, read_write, private_anonymous, -1, 0);
  // Large enough for a pthread_attr_t.
  u64 thread, attributes[16];
  if (stack == (u8*)-1 || pthread_attr_init(attributes) || pthread_attr_setstack(attributes, stack, stack_size) ||
      pthread_create(&thread, attributes, start, argument))
    fail("cannot start a thread");
  pthread_join(thread, nullptr);
  if (u64 depth = written_depth(stack + stack_size); depth > deepest_stack) deepest_stack = depth;
  munmap(stack, stack_size);
}

struct Job { void (*driver)(u64); u64 input; };

OPAQUE void* start_driver(void* job) {
  driver_stack = (u8*)__builtin_frame_address(0);
  scrub_stack();
  ((Job*)job)->driver(((Job*)job)->input);
  return nullptr;
}

OPAQUE void run_driver(void (*driver)(u64), u64 input) {
  sizes = peak_heap = deepest_stack = 0;
  Job job{driver, input};
  run_thread(start_driver, &job);
  dprintf(1, "usage run %lu %lu\n", peak_heap, deepest_stack);
}
}  // namespace meter
#endif
