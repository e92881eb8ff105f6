// A task that starts at once. Dropped before it has finished, it goes on and frees itself.
#pragma once
#include "owners.hpp"

struct Eager {
  struct promise_type {
    promise_type() = default;
    long value = 0;
    std::coroutine_handle<> parent = std::noop_coroutine();
    bool detached = false;
    struct Final {
      bool detached;
      bool await_ready() noexcept { return detached; }
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().parent; }
      void await_resume() noexcept {}
    };
    Eager get_return_object() noexcept { return Eager(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {detached}; }
    void return_value(long v) noexcept { value = v; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  explicit Eager(std::coroutine_handle<promise_type> c) : h(c) {}
  Eager(Eager&&) = delete;
  ~Eager() {
    if (h.done()) h.destroy();
    else h.promise().detached = true;
  }
  bool await_ready() noexcept { return h.done(); }
  void await_suspend(std::coroutine_handle<> p) noexcept { h.promise().parent = p; }
  long await_resume() noexcept { return h.promise().value; }
};

// The sum of the results of all `square` calls that have finished.
inline long squares;

inline Eager square(long n, bool waits) {
  if (waits) co_await Park{};
  squares += n * n;
  co_return n * n;
}
