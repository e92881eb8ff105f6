// A 256-bit vector value live across a suspend must not be saved with an aligned store
// into a frame that is only 16-byte aligned. Needs a CPU with AVX.
// targets: x86_64 i686
// flags: -mavx
#include "coroutines.hpp"
#include "misaligning-new.hpp"

typedef double Vec __attribute__((vector_size(32)));
NOINLINE Vec make(double x) { opaque(0); return Vec{x, x + 1, x + 2, x + 3}; }
static double out;
NOINLINE void take(Vec v) { out = v[0] + v[1] + v[2] + v[3]; }
NOINLINE Job body(double x) {
  Vec v = make(x);
  co_await std::suspend_always{};
  take(v);
}

int main() {
  Job j = body(opaque(1));
  j.h.resume();
  j.h.destroy();
  CHECK(out == 10);
  std::puts("ok");
}
