// A generator lent by reference to a function that only advances it stays owned by its creator.
// Bound: 0 allocations, as the callee visibly neither replaces nor keeps the handle.
// elided: count_to in sum
#define BOUNDS_FOR_LINUX
#include "coroutines.hpp"
#include "counting-new.hpp"

static Generator count_to(long n) { for (long i = 1; i <= n; ++i) co_yield i; }
NOINLINE static long drain(Generator& g) { long s = 0; while (g.next()) s += g.value(); return s; }
NOINLINE long sum(long n) { Generator g = count_to(n); return drain(g); }

int main() {
  CHECK(sum(opaque(10L)) == 55);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
