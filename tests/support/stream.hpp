// An asynchronous generator that owns its source, for pipelines of several stages.
#pragma once
#include <exception>

#include "owners.hpp"

// With `Rethrows`, an exception goes to whoever resumed the pipeline, and otherwise to the consumer.
template <bool Rethrows> struct BasicStream {
  struct promise_type {
    promise_type() = default;
    long value = 0;
    std::coroutine_handle<> consumer;
    std::exception_ptr failure;
    struct Yield : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().consumer; }
    };
    BasicStream get_return_object() noexcept { return BasicStream(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Yield final_suspend() noexcept { return {}; }
    Yield yield_value(long v) noexcept { value = v; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() {
      if (Rethrows) throw;
      failure = std::current_exception();
    }
  };
  struct Next : std::suspend_always {
    std::coroutine_handle<promise_type> h;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> c) noexcept { h.promise().consumer = c; return h; }
    bool await_resume() {
      if (h.promise().failure) std::rethrow_exception(h.promise().failure);
      return !h.done();
    }
  };
  std::coroutine_handle<promise_type> h;
  explicit BasicStream(std::coroutine_handle<promise_type> c) : h(c) {}
  BasicStream(BasicStream&& o) noexcept : h(std::exchange(o.h, {})) {}
  ~BasicStream() { if (h) h.destroy(); }
  // Awaits whether there is another value.
  Next next() noexcept { return {{}, h}; }
  long value() const { return h.promise().value; }
};

// To store an exception may destroy another, which is unknown code. So only stages that rethrow are fused.
#ifdef RETHROWS
using Stream = BasicStream<true>;
#else
using Stream = BasicStream<false>;
#endif
