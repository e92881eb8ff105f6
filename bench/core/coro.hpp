// Conventional generator and lazy task types, written the way coroutine libraries write them.
#pragma once
#include "../workload.hpp"
#include <coroutine>
#include <cstdlib>
#include <exception>
#include <utility>

// -DELIDABLE gives stock clang its best case: the library author opts in to elision by hand.
#ifdef ELIDABLE
#define AWAIT_ELIDABLE [[clang::coro_await_elidable]]
#else
#define AWAIT_ELIDABLE
#endif

template <class T> class Generator {
public:
  struct promise_type {
    const T *current = nullptr;
    std::exception_ptr error;
    Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const T &value) noexcept {
      current = &value;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { error = std::current_exception(); }
  };
  using Handle = std::coroutine_handle<promise_type>;

  struct Iterator {
    Handle handle;
    const T &operator*() const { return *handle.promise().current; }
    Iterator &operator++() {
      handle.resume();
      if (handle.done() && handle.promise().error) std::rethrow_exception(handle.promise().error);
      return *this;
    }
    bool operator==(std::nullptr_t) const { return handle.done(); }
  };

  Generator(Generator &&other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Generator() {
    if (handle) handle.destroy();
  }
  Iterator begin() { return ++Iterator{handle}; }
  std::nullptr_t end() { return nullptr; }

private:
  explicit Generator(Handle h) : handle(h) {}
  Handle handle;
};

template <class T> class AWAIT_ELIDABLE Task {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct FinalAwaiter {
    bool await_ready() noexcept { return false; }
    std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().continuation; }
    void await_resume() noexcept {}
  };
  struct promise_type {
    std::coroutine_handle<> continuation = std::noop_coroutine();
    std::exception_ptr error;
    T value{};
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    FinalAwaiter final_suspend() noexcept { return {}; }
    void return_value(T result) { value = std::move(result); }
    void unhandled_exception() { error = std::current_exception(); }
  };
  struct Awaiter {
    Handle child;
    bool await_ready() noexcept { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> parent) noexcept {
      child.promise().continuation = parent;
      return child;
    }
    T await_resume() {
      if (child.promise().error) std::rethrow_exception(child.promise().error);
      return std::move(child.promise().value);
    }
  };

  Task(Task &&other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Task() {
    if (handle) handle.destroy();
  }
  Awaiter operator co_await() && noexcept { return {handle}; }
  void start() { handle.resume(); }
  bool done() const { return handle.done(); }
  T result() { return Awaiter{handle}.await_resume(); }

private:
  explicit Task(Handle h) : handle(h) {}
  Handle handle;
};

template <class T> T run(Task<T> task) {
  task.start();
  return task.result();
}
