// The locals of an inlined operator delete are not in the frame that it frees.
#include "coroutines.hpp"

static std::uintptr_t deepest;
static bool tracing;
NOINLINE static void fill(long* cell) { *opaque(cell) = 1; }
NOINLINE static void record(std::uintptr_t position) { deepest = position; }
static std::uintptr_t stack_position() {
  long probe;
  fill(&probe);
  return reinterpret_cast<std::uintptr_t>(&probe);
}

struct Traced : Guarded {
  static void operator delete(void* block, std::size_t size) {
    Guarded::operator delete(block, size);
    std::uintptr_t position = stack_position();
    if (tracing) record(position);
  }
};

NOINLINE static BasicJob<std::suspend_never, std::suspend_never, Traced> job() { co_await std::suspend_always{}; }

int main() {
  tracing = opaque(true);
  job().h.resume();
  CHECK(live_frames == 0 && opaque(deepest) != 0);
  std::puts("ok");
}
