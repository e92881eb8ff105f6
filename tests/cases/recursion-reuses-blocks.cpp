// A task that awaits itself twice needs a block for each level, not one for each call.
// Bound: 11 allocations for 1024 leaves.
// flags:
#include "coroutines.hpp"
#include "counting-new.hpp"

static Task sum(long from, long to) {
  if (to - from == 1) co_return from;
  long middle = (from + to) / 2;
  long left = co_await sum(from, middle);
  co_return left + co_await sum(middle, to);
}

int main() {
  CHECK(sum(0, opaque(1024L)).run() == 1023 * 512);
  at_most("allocations", allocations, 11);
  std::puts("ok");
}
