// A frame with no padding has no index. Its states are still told apart when it is destroyed, also
// if the linker folds their resume functions.
// flags:
// flags: -ffunction-sections -Wl,--icf=all
#include "coroutines.hpp"
#include "counting-new.hpp"

static int destroyed;
template <int N> struct Guard { ~Guard() { destroyed = destroyed * 10 + N; } };

static Generator endless(long which) {
  if (which == 1) {
    Guard<1> guard;
    for (;;) co_yield 0;
  }
  if (which == 2) {
    Guard<2> guard;
    for (;;) co_yield 0;
  }
}

static int destroyed_after(long which, int steps) {
  destroyed = 0;
  {
    Generator g = opaque(endless)(which);
    at_most("frame", last_size, 32);
    while (steps--) g.next();
  }
  return destroyed;
}

int main() {
  CHECK(destroyed_after(1, 0) == 0 && destroyed_after(1, 3) == 1 && destroyed_after(2, 3) == 2);
  CHECK(destroyed_after(3, 1) == 0);
  std::puts("ok");
}
