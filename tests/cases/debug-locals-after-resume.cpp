// Stopped at the marked line, a debugger must show amount = 7, doubled = 14 and pair.b = 9,
// all of which are live there. The program itself checks only the values.
// flags: -g
#include "coroutines.hpp"

struct Pair { long a, b; };
static long out;
NOINLINE void checkpoint() noexcept { opaque(0); }
NOINLINE Job body(long amount) {
  long doubled = opaque(amount * 2);
  Pair pair{opaque(8L), opaque(9L)};
  co_await std::suspend_always{};
  checkpoint();  // marked line
  co_await std::suspend_always{};
  out = amount + doubled + pair.a + pair.b;
}

int main() {
  Job j = body(opaque(7L));
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 38);
  std::puts("ok");
}
