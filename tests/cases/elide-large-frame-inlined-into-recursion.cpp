// A frame that was put on the stack of a helper does not reach each level of a recursion by inlining.
// elided: big in helper
#include "coroutines.hpp"

static Generator big(long n) {
  char buffer[30000];
  opaque(&buffer[0])[0] = 1;
  co_yield n;
  co_yield opaque(&buffer[0])[0];
}
static long helper(long n) { Generator g = big(n); g.next(); return g.value(); }

static long descend(long depth);
static long (*volatile next)(long) = descend;
static long descend(long depth) { return depth ? opaque(next(depth - 1)) + helper(1) : 0; }

int main() {
  CHECK(next(2000) == 2000);
  std::puts("ok");
}
