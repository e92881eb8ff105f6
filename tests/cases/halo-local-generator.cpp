// A generator created, drained and destroyed in one function needs no heap.
// Bound: 0 allocations, as its frame fits in the caller's stack.
// fused: count_to in sum
#include "coroutines.hpp"
#include "counting-new.hpp"

static Generator count_to(long n) { for (long i = 1; i <= n; ++i) co_yield i; }
NOINLINE long sum(long n) { long s = 0; for (Generator g = count_to(n); g.next();) s += g.value(); return s; }

int main() {
  CHECK(sum(opaque(10L)) == 55);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
