// With variable liveness extended for debugging, a parameter must not be reloaded
// from the frame after the frame is freed.
// since 20: flags: -fextend-variable-liveness
#include "coroutines.hpp"

static long total;
NOINLINE GuardedJob body(long amount, bool wait) {
  if (wait) co_await std::suspend_always{};
  total += amount;
}

int main() {
  body(opaque(5L), opaque(false));
  body(opaque(6L), opaque(true)).h.resume();
  CHECK(total == 11 && live_frames == 0);
  std::puts("ok");
}
