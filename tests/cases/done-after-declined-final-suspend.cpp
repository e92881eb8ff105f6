// A coroutine whose final suspend is called off is done all the same, while its promise is destroyed.
// flags:
// flags: -DALWAYS
#include "check.hpp"

static int destroyed;

struct Shared {
  struct promise_type {
    promise_type() = default;
    int references = 1;
    using Handle = std::coroutine_handle<promise_type>;
    struct Release : std::suspend_always {
#ifdef ALWAYS
      bool await_suspend(Handle) noexcept { return false; }
#else
      bool await_suspend(Handle self) noexcept { return --self.promise().references != 0; }
#endif
    };
    ~promise_type() { CHECK(opaque(Handle::from_promise(*this)).done()); ++destroyed; }
    Shared get_return_object() noexcept { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Release final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  promise_type::Handle h;
};

NOINLINE static Shared work(bool waits) {
  if (waits) co_await std::suspend_always{};
}

int main() {
  work(opaque(false)).h.resume();
  auto waiting = work(opaque(true)).h;
  waiting.resume();
  waiting.resume();
  CHECK(destroyed == 2);
  std::puts("ok");
}
