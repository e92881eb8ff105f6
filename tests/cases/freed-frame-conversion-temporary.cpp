// A temporary that the conversion of the return object needs is not in the frame: by then that may be gone.
// flags:
// flags: -DJUMPS
#include <csetjmp>
#include <memory>

#include "coroutines.hpp"

struct Future {
  struct promise_type : Guarded {
    std::shared_ptr<long> state = std::make_shared<long>(0);
    std::shared_ptr<long> get_return_object() { return state; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(long value) { *state = value; }
    void unhandled_exception() { std::abort(); }
  };
  NOINLINE Future(std::shared_ptr<long> state) noexcept : state(std::move(*opaque(&state))) {}
  std::shared_ptr<long> state;
};

struct Elsewhere : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { resume_elsewhere(h); }
};

NOINLINE static Future job(long value) {
#ifdef JUMPS
  std::jmp_buf on_error;
  if (setjmp(on_error)) co_return -1;
#endif
  co_await Elsewhere{};
  co_return value;
}

int main() {
  CHECK(*job(opaque(42)).state == 42);
  CHECK(live_frames == 0);
  std::puts("ok");
}
