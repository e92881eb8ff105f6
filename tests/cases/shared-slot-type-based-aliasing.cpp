// Locals of different types in consecutive scopes may share frame bytes, but a read of
// the first must not move past a write to the second.
#include "coroutines.hpp"

NOINLINE void fill(long* p) noexcept { for (int n = 0; n < 16; ++n) opaque(p)[n] = n; }
static long out;
static double real_out;
NOINLINE Job body(long i, long j) {
  long first;
  {
    long ints[16];
    fill(ints);
    co_await std::suspend_always{};
    first = ints[i];
  }
  {
    double reals[16];
    reals[j] = 2.5;
    out += first;
    co_await std::suspend_always{};
    real_out = reals[i];
  }
}

int main() {
  out = opaque(100L);
  Job j = body(opaque(5L), opaque(5L));
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 105 && real_out == 2.5);
  std::puts("ok");
}
