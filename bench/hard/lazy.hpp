// A conventional lazy task.
#pragma once
#include "../workload.hpp"
#include <coroutine>
#include <exception>
#include <utility>

template <class T> class Lazy {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ToWaiter : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().waiter; }
  };
  struct promise_type {
    std::coroutine_handle<> waiter = std::noop_coroutine();
    std::exception_ptr error;
    T value{};
    Lazy get_return_object() { return Lazy(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ToWaiter final_suspend() noexcept { return {}; }
    void return_value(T result) { value = std::move(result); }
    void unhandled_exception() { error = std::current_exception(); }
    T take() {
      if (error) std::rethrow_exception(error);
      return std::move(value);
    }
  };
  struct Awaiter : std::suspend_always {
    Handle child;
    Handle await_suspend(std::coroutine_handle<> parent) noexcept {
      child.promise().waiter = parent;
      return child;
    }
    T await_resume() { return child.promise().take(); }
  };

  Lazy(Lazy &&other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Lazy() {
    if (handle) handle.destroy();
  }
  Awaiter operator co_await() && noexcept { return {{}, handle}; }
  void start() { handle.resume(); }
  T result() { return handle.promise().take(); }

private:
  explicit Lazy(Handle h) : handle(h) {}
  Handle handle;
};

// Runs a task that waits for nothing outside itself.
template <class T> T run(Lazy<T> task) {
  task.start();
  return task.result();
}
