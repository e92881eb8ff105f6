// The coroutine types that most programs use.
#pragma once
#include "check.hpp"

struct GlobalNew {};

// A bare handle: the program resumes and destroys it by hand.
template <class Initial, class Final, class Allocator = GlobalNew> struct BasicJob {
  struct promise_type : Allocator {
    BasicJob get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    Initial initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
};
using Job = BasicJob<std::suspend_never, std::suspend_always>;
using LazyJob = BasicJob<std::suspend_always, std::suspend_always>;
using GuardedJob = BasicJob<std::suspend_never, std::suspend_never, Guarded>;

struct Generator {
  struct promise_type {
    promise_type() = default;
    long value = 0;
    Generator get_return_object() noexcept { return Generator(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(long v) noexcept { value = v; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  explicit Generator(std::coroutine_handle<promise_type> c) : h(c) {}
  Generator(Generator&& o) noexcept : h(o.h) { o.h = {}; }
  ~Generator() { if (h) h.destroy(); }
  bool next() { h.resume(); return !h.done(); }
  long value() const { return h.promise().value; }
};

#ifdef ELIDABLE
#define AWAIT_ELIDABLE [[clang::coro_await_elidable]]
#else
#define AWAIT_ELIDABLE
#endif

// Starts when awaited, and returns to its parent by symmetric transfer.
struct AWAIT_ELIDABLE Task {
  struct promise_type {
    promise_type() = default;
    long value = 0;
    std::coroutine_handle<> parent = std::noop_coroutine();
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().parent; }
    };
    Task get_return_object() noexcept { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long v) noexcept { value = v; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  explicit Task(std::coroutine_handle<promise_type> c) : h(c) {}
  Task(Task&& o) noexcept : h(o.h) { o.h = {}; }
  ~Task() { if (h) h.destroy(); }
  bool await_ready() noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> p) noexcept { h.promise().parent = p; return h; }
  long await_resume() noexcept { return h.promise().value; }
  long run() { h.resume(); CHECK(h.done()); return h.promise().value; }
};

#ifdef __cpp_exceptions
// A task whose exceptions go to whoever resumed it.
struct RethrowingTask {
  struct promise_type {
    std::coroutine_handle<> parent = std::noop_coroutine();
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().parent; }
    };
    RethrowingTask get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> h;
  ~RethrowingTask() { h.destroy(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> p) { h.promise().parent = p; return h; }
  void await_resume() {}
};
#endif
