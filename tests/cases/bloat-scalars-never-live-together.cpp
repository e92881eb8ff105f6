// Thirty-two values, each live across a different suspend, can share one slot.
// Bound: header, one long and an index, rounded up to 64.
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
#define STEP { long v = opaque(out); co_await std::suspend_always{}; out = v + 1; }
#define EIGHT STEP STEP STEP STEP STEP STEP STEP STEP
NOINLINE Job body() { EIGHT EIGHT EIGHT EIGHT }

int main() {
  Job j = body();
  std::size_t size = last_size;
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 32);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 64);
  std::puts("ok");
}
