// A recursion 10,000 deep, with a generator of 1 KiB at each level, does not overflow a stack of 8 MiB.
// allocated: neighbours in visit: too large for the native stack
#include "coroutines.hpp"

NOINLINE static void fill(long* block, long node) { opaque(block)[0] = node + 1; }
static Generator neighbours(long node) {
  long block[128];
  fill(block, node);
  if (node < 10000) co_yield block[0];
}
static Generator unvisited(Generator all) { while (all.next()) co_yield all.value(); }

long visit(long node) {
  long count = 1;
  for (Generator next = unvisited(neighbours(node)); next.next();) count += visit(next.value());
  return count;
}

int main() {
  CHECK(visit(0) == 10001);
  std::puts("ok");
}
