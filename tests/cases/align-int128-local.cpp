// An __int128 live across a suspend must be placed and reloaded with consistent alignment.
// targets: x86_64 aarch64
#include "coroutines.hpp"

struct Wide { __int128 v; long tail; };
Wide stored;
NOINLINE LazyJob body(char c, Wide w) {
  __int128 x = w.v + c;
  co_await std::suspend_always{};
  stored = w;
  stored.v += x;
}

int main() {
  LazyJob j = body(opaque('\1'), Wide{__int128(1) << 100, 3});
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(stored.v == (__int128(1) << 101) + 1 && stored.tail == 3);
  std::puts("ok");
}
