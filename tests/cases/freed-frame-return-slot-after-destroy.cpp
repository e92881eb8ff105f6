// A large result converted from get_return_object() must be built without touching
// the frame, which await_suspend has already destroyed.
#include "check.hpp"

struct Seed { long v; };
struct Result {
  long v, more[4] = {};
  NOINLINE Result(Seed s) noexcept : v(s.v + 1) { opaque(this); }
  struct promise_type : Guarded {
    Seed get_return_object() noexcept { return {41}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
};

struct Abandon : std::suspend_always {
  // A destroy that is in sight would leave no frame to free.
  void await_suspend(std::coroutine_handle<> h) noexcept { h.from_address(opaque(h.address())).destroy(); }
};
NOINLINE Result body() { co_await Abandon{}; }

int main() {
  CHECK(body().v == 42);
  CHECK(live_frames == 0);
  std::puts("ok");
}
