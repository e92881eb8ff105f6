// An elided coroutine may resume itself from await_suspend, and finish there.
// elided: steps in drive
// flags:
#include "coroutines.hpp"

static long trail;
struct Again : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) noexcept { self.resume(); }
};

static Job steps(long digit) {
  co_await std::suspend_always{};
  trail = trail * 10 + digit;
  co_await Again{};
  trail = trail * 10 + opaque(2);
  co_await Again{};
  trail = trail * 10 + opaque(3);
}

NOINLINE void drive(long digit) {
  auto handle = steps(digit).h;
  handle.resume();
  CHECK(handle.done());
  handle.destroy();
}

int main() {
  drive(opaque(1L));
  CHECK(trail == 123);
  std::puts("ok");
}
