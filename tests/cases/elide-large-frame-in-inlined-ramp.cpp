// A frame on the stack of a coroutine's ramp does not reach each level of a recursion by inlining.
// elided: big in helper
// allocated: helper in descend: too much of the caller's native stack
#include "coroutines.hpp"

static Generator big(long n) {
  char buffer[30000];
  opaque(&buffer[0])[0] = 1;
  co_yield n;
  co_yield opaque(&buffer[0])[0];
}
static long total;
static Job helper(long n) { { Generator g = big(n); g.next(); total += g.value(); } co_return; }

static void descend(long depth);
static void (*volatile next)(long) = descend;
static void descend(long depth) { if (depth) { next(depth - 1); helper(1).h.destroy(); } }

int main() {
  next(2000);
  CHECK(total == 2000);
  std::puts("ok");
}
