// [[clang::coro_await_elidable]] says that a child nests in the coroutine that awaits it, and not in
// whichever coroutine that one's ramp is inlined into.
// since 20: elided: even in odd
// allocated: even in launch: stored in a global variable
// allocated: odd in even: it is recursive
#include <utility>

#include "owners.hpp"

struct [[clang::coro_await_elidable]] Eager {
  struct promise_type {
    long value = 0;
    std::coroutine_handle<> parent = std::noop_coroutine();
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().parent; }
    };
    Eager get_return_object() noexcept { return Eager(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long v) noexcept { value = v; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  explicit Eager(std::coroutine_handle<promise_type> c) : h(c) {}
  Eager(Eager&& o) noexcept : h(std::exchange(o.h, {})) {}
  ~Eager() { if (h) h.destroy(); }
  bool await_ready() noexcept { return h.done(); }
  void await_suspend(std::coroutine_handle<> p) noexcept { h.promise().parent = p; }
  long await_resume() noexcept { return h.promise().value; }
};

static Eager even(long n);
static Eager odd(long n) {
  co_await Park{};
  co_return n ? co_await even(n - 1) : 7;
}
static Eager even(long n) { co_return co_await odd(n) + 1; }

static std::coroutine_handle<Eager::promise_type> detached;
NOINLINE static LazyJob launch(long n) {
  Eager task = even(n);
  detached = std::exchange(task.h, {});
  co_return;
}

int main() {
  LazyJob job = launch(opaque(0L));
  job.h.resume();
  job.h.destroy();
  scrub_stack();
  unpark();
  CHECK(detached.done() && detached.promise().value == 8);
  detached.destroy();
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
