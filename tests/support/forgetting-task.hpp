// A task whose awaiter takes it over, destroys it in await_resume, and only then clears the handle.
#pragma once
#include <exception>
#include <utility>

#include "coroutines.hpp"

struct AWAIT_ELIDABLE ForgettingTask {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    std::coroutine_handle<> parent = std::noop_coroutine();
    std::exception_ptr error;
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(Handle h) noexcept { return h.promise().parent; }
    };
    ForgettingTask get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() noexcept { error = std::current_exception(); }
  };
  struct Awaiter {
    Handle h;
    ~Awaiter() { if (h) h.destroy(); }
    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> p) { h.promise().parent = p; return h; }
    void await_resume() {
      if (h.promise().error) std::rethrow_exception(h.promise().error);
      h.destroy();
      h = nullptr;
    }
  };
  Handle h;
  ~ForgettingTask() { if (h) h.destroy(); }
  Awaiter operator co_await() && { return {std::exchange(h, nullptr)}; }
};

// Waits until the program resumes `reader`.
static std::coroutine_handle<> reader;
struct Read : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) { reader = h; }
};
