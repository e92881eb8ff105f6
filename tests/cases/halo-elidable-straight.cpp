// Elidable tasks awaited directly live in their parent's frame.
// Bound: 1 allocation, for the root.
// fused: leaf in root
// flags: -DELIDABLE
// flags: -DELIDABLE -flto=thin
#include "coroutines.hpp"
#include "counting-new.hpp"

Task leaf(long i) { co_return i; }
NOINLINE Task root(long n) { co_return co_await leaf(n) + 1; }

int main() {
  CHECK(root(opaque(10L)).run() == 11);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
