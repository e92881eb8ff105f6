// A coroutine that becomes a plain function may end in a call of itself.
// flags:
// flags: -fno-exceptions
#include "check.hpp"

struct Status {
  struct promise_type {
    Status get_return_object() noexcept { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
};
struct Require {
  bool holds;
  bool await_ready() noexcept { return holds; }
  void await_suspend(std::coroutine_handle<> h) noexcept { h.destroy(); }
  void await_resume() noexcept {}
};

static long visits;
NOINLINE Status walk(long depth) {
  co_await Require{depth > 0};
  ++visits;
  walk(depth - 1);
  walk(depth - 1);
}

int main() {
  walk(opaque(4));
  CHECK(visits == 15);
  std::puts("ok");
}
