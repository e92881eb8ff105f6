// Generators moved into one another are all destroyed with the outermost.
// Bound: 0 allocations, as none outlives the function that builds the pipeline.
// fused: count_to in sum
// fused: squares in sum
// fused: odds in sum
#include "coroutines.hpp"
#include "counting-new.hpp"

static Generator count_to(long n) { for (long i = 1; i <= n; ++i) co_yield i; }
static Generator squares(Generator in) { while (in.next()) co_yield in.value() * in.value(); }
static Generator odds(Generator in) { while (in.next()) if (in.value() % 2) co_yield in.value(); }
NOINLINE long sum(long n) { long s = 0; for (Generator g = odds(squares(count_to(n))); g.next();) s += g.value(); return s; }

int main() {
  CHECK(sum(opaque(5L)) == 35);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
