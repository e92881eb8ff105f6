// A generator that is awaited, and yields to its consumer by symmetric transfer.
#pragma once
#include "check.hpp"

struct AsyncGenerator {
  struct promise_type {
    promise_type() = default;
    long value = 0;
    std::coroutine_handle<> consumer;
    struct Yield : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().consumer; }
    };
    AsyncGenerator get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Yield final_suspend() noexcept { return {}; }
    Yield yield_value(long v) noexcept { value = v; return {}; }
    void return_void() noexcept { value = -1; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  struct Next : std::suspend_always {
    std::coroutine_handle<promise_type> h;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> c) noexcept { h.promise().consumer = c; return h; }
    long await_resume() noexcept { return h.promise().value; }
  };
  std::coroutine_handle<promise_type> h;
  ~AsyncGenerator() { if (h) h.destroy(); }
  // Awaits the next value, which is -1 at the end.
  Next next() noexcept { return {{}, h}; }
};
