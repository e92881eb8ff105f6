// Coroutines created by one call site in a loop need separate frames when earlier ones
// are kept and only the last is destroyed on the spot.
// allocated: worker in spawn: stored in a global variable
#include "coroutines.hpp"

static std::coroutine_handle<> kept[8];
static long out;
static Job worker(long v) { co_await std::suspend_always{}; out = out * 10 + v; }

NOINLINE void spawn(int n) {
  for (int i = 0;;) {
    auto h = worker(i + 1).h;
    kept[i] = h;
    if (++i == n) { h.destroy(); return; }
  }
}

int main() {
  spawn(opaque(4));
  CHECK(kept[0] != kept[1] && kept[1] != kept[2]);
  for (int i = 0; i < 3; ++i) { kept[i].resume(); kept[i].destroy(); }
  CHECK(out == 123);
  std::puts("ok");
}
