// An array initialized in a later scope may reuse the frame bytes of an earlier one,
// but its stores must not move above adjacent reads of the earlier array.
#include "coroutines.hpp"

NOINLINE void fill(long* p) noexcept { for (int n = 0; n < 16; ++n) opaque(p)[n] = n; }
long pair_out[2];
static double real_out;
NOINLINE Job body(long i, long j) {
  long a, b;
  {
    long ints[16];
    fill(ints);
    co_await std::suspend_always{};
    a = ints[i];
    b = ints[i + 1];
  }
  {
    double reals[16];
    reals[j] = 2.5;
    reals[j + 1] = 3.5;
    pair_out[0] += a;
    pair_out[1] += b;
    co_await std::suspend_always{};
    real_out = reals[i];
  }
}

int main() {
  Job j = body(opaque(5L), opaque(5L));
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(pair_out[0] == 5 && pair_out[1] == 6 && real_out == 2.5);
  std::puts("ok");
}
