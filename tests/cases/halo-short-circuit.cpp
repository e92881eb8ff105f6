// A coroutine whose every suspend destroys it at once never outlives its first call.
// Bound: 0 allocations.
#include "check.hpp"
#include "counting-new.hpp"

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
NOINLINE Status divide(long a, long b, long& q) { co_await Require{b != 0}; q = a / b; }
static long quotient(long a, long b) { long q = -1; divide(a, opaque(b), q); return q; }

int main() {
  CHECK(quotient(12, 4) == 3 && quotient(12, 0) == -1);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
