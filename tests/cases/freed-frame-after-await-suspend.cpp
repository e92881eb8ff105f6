// Nothing may touch the frame once await_suspend has handed the coroutine to another thread,
// including conditional-cleanup flags that exist only in sanitized builds.
// flags:
// flags: -fsanitize=address
#include "coroutines.hpp"

// All three kinds of await_suspend let another thread finish and free the coroutine before they return.
struct HopVoid : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) { resume_elsewhere(h); }
};
struct HopBool {
  bool suspended = false;
  bool await_ready() { return false; }
  bool await_suspend(std::coroutine_handle<> h) { suspended = true; resume_elsewhere(h); return opaque(true); }
  int await_resume() { return suspended; }
};
struct HopHandle : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) {
    std::coroutine_handle<> next = std::noop_coroutine();
    opaque(&next);
    resume_elsewhere(h);
    return next;
  }
};

static int total;
NOINLINE GuardedJob body(int n) {
  for (int i = 0; i < n; ++i) {
    co_await HopVoid{};
    total += i % 2 ? co_await HopBool{} : 10 * co_await HopBool{};
    co_await HopHandle{};
  }
}

int main() {
  body(opaque(3));
  CHECK(total == 21 && live_frames == 0);
  std::puts("ok");
}
