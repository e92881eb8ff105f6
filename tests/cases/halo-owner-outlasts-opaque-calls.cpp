// No call can jump past a local owner, so its frame is elided although it is published, also where no
// landing pad shows that the owner is there.
// elided: waits in both
// flags:
// flags: -fno-exceptions
#define BOUNDS_FOR_LINUX
#include "coroutines.hpp"
#include "counting-new.hpp"

static std::coroutine_handle<> waiting;
struct Wait : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { waiting = h; }
};
static Task waits(long n) { co_await Wait{}; co_return n; }
static void wake() noexcept { opaque(&waiting)->resume(); }

NOINLINE static long both(long n) {
  Task first = waits(n), second = waits(n + 1);
  first.h.resume(), wake();
  second.h.resume(), wake();
  CHECK(first.h.done() && second.h.done());
  return first.await_resume() * second.await_resume();
}

int main() {
  CHECK(both(opaque(6)) == 42);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
