// A register-sized result converted from get_return_object() must not live in the frame,
// which is freed before the first call returns.
#include "check.hpp"

struct Seed { long v; };
struct Result {
  long v;
  NOINLINE Result(Seed s) noexcept : v(s.v + 1) { opaque(this); }
  struct promise_type : Guarded {
    Seed get_return_object() noexcept { return {41}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
};

NOINLINE Result body(bool wait) {
  if (wait) co_await std::suspend_always{};
}

int main() {
  CHECK(body(opaque(false)).v == 42);
  CHECK(live_frames == 0);
  std::puts("ok");
}
