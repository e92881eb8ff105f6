// A block goes back to operator delete when its coroutine is destroyed, in a loop and in a recursion.
// A program may then reset the arena that it came from.
#include "owners.hpp"

static BasicJob<std::suspend_never, std::suspend_never> detached(bool waits) { if (waits) co_await Park{}; }

NOINLINE static Task loop(long turns) {
  const long before = live_blocks();
  for (long i = 0; i < turns; ++i) {
    detached(opaque(false));
    CHECK(live_blocks() == before);
    co_await Park{};
  }
  co_return 0;
}

static Task leaves(long depth) {
  if (depth == 0) co_return 1;
  const long before = live_blocks();
  long left = co_await leaves(depth - 1);
  CHECK(live_blocks() == before);
  long right = co_await leaves(depth - 1);
  CHECK(live_blocks() == before);
  co_return left + right;
}

int main() {
  Task task = loop(opaque(3));
  for (task.h.resume(); !task.h.done();) unpark();
  CHECK(leaves(opaque(4)).run() == 16);
  std::puts("ok");
}
