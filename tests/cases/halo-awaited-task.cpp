// A task awaited as a temporary is destroyed at the end of that full expression.
// Bound: 1 allocation, for the root; each child fits in the root's frame.
// fused: leaf in root
#include "coroutines.hpp"
#include "counting-new.hpp"

static Task leaf(long i) { co_return i; }
NOINLINE Task root(long n) { long s = 0; for (long i = 1; i <= n; ++i) s += co_await leaf(i); co_return s; }

int main() {
  CHECK(root(opaque(10L)).run() == 55);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
