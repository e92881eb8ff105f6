// Four generators drained one after another, none across the outer suspend, need not be in the
// outer frame. Bound: 1 allocation, of the header, a few scalars and an index, rounded up to 128.
// elided: chunks in body
#define BOUNDS_FOR_LINUX
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
NOINLINE void use(char* p, int n) noexcept { for (int i = 0; i < n; ++i) opaque(p)[i] = 1; out += n; }

static Generator chunks() { char b[1024]; for (int i = 0; i < 2; ++i) { use(b, 1024); co_yield opaque(b)[0]; } }
#define DRAIN for (Generator g = chunks(); g.next();) out += g.value();
NOINLINE Job body() {
  DRAIN DRAIN DRAIN DRAIN
  co_await std::suspend_always{};
}

int main() {
  Job j = body();
  j.h.resume();
  j.h.destroy();
  CHECK(out == 8 * 1025);
  at_most("allocations", allocations, 1);
  CHECK(last_size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", last_size, 128);
  std::puts("ok");
}
