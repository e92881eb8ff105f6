// A frame that fusion has broken up into locals does not reach each level of a recursion by inlining.
// fused: keep in helper
#include "coroutines.hpp"

struct Page { char text[30000]; };
Page page;
NOINLINE static void scribble() { opaque(&page)->text[0] = 1; }
static Generator keep(long n) {
  Page saved = page;
  co_yield n;
  page = saved;
}
static long helper(long n) { Generator g = keep(n); g.next(); scribble(); g.next(); return g.value(); }

static long descend(long depth);
static long (*volatile next)(long) = descend;
static long descend(long depth) { return depth ? opaque(next(depth - 1)) + helper(1) : 0; }

int main() {
  CHECK(next(2000) == 2000 && page.text[0] == 0);
  std::puts("ok");
}
