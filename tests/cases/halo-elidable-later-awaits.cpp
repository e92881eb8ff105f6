// Elidable tasks live in their parent's frame however many awaits or branches precede them.
// Bound: 1 allocation, for the root.
// elided: leaf in root
// flags: -DELIDABLE
#include "coroutines.hpp"
#include "counting-new.hpp"

Task leaf(long i) { co_return i; }
NOINLINE Task root(long n) {
  long s = co_await leaf(1);
  s += co_await leaf(2);
  s += co_await leaf(3);
  s += co_await leaf(4);
  if (n & 1) s += co_await leaf(5);
  else s -= co_await leaf(6);
  co_return s;
}

int main() {
  CHECK(root(opaque(1L)).run() == 15);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
