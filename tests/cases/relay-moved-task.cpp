// A task that is moved into another runs when that awaits it, and each result reaches its own awaiter.
// fused: weighted in digits
// fused: leaf in digits
#define BOUNDS_FOR_LINUX
#include "owners.hpp"

static Task leaf(long n) {
  if (n % 3 == 0) co_await Park{};
  co_return n;
}
static Task weighted(Task tens, Task ones) { co_return 10 * co_await tens + co_await ones; }
NOINLINE static Task digits(long n) {
  long all = 0;
  for (long i = 1; i < n; i += 2) all = 100 * all + co_await weighted(leaf(i), leaf(i + 1));
  co_return all;
}

int main() {
  {
    Task task = digits(opaque(8));
    task.h.resume();
    at_most("blocks", live_blocks(), 1);
    long waits = 0;
    for (; parked; ++waits) resume_deeper(std::exchange(parked, nullptr));
    CHECK(waits == 2 && task.h.done() && task.await_resume() == 12345678);
  }
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
