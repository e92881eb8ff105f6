// A value or an error code, as the return type of a coroutine that an error ends early.
#pragma once
#include "check.hpp"

struct Result {
  struct promise_type {
    promise_type() = default;
    Result* out;
    Result get_return_object() noexcept { return Result(out); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(long value) noexcept { out->value = value; }
    void unhandled_exception() noexcept { out->error = thrown; }
  };
  using Handle = std::coroutine_handle<promise_type>;
  static constexpr int thrown = -1;
  long value = 0;
  int error = 0;
  Result(long value, int error) : value(value), error(error) {}
  explicit Result(Result*& slot) { slot = this; }
  Result(const Result&) = delete;
  bool await_ready() const noexcept { return !error; }
  void await_suspend(Handle self) const noexcept { self.promise().out->error = error; self.destroy(); }
  long await_resume() const noexcept { return value; }
};

// Awaits by running `code` on the handle.
template <class Code> struct Suspending : std::suspend_always {
  Code code;
  Suspending(Code code) : code(code) {}
  auto await_suspend(Result::Handle self) { return Code(code)(self); }
};
