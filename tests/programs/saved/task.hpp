// A task that can be awaited, and that lets exceptions out, as Asio's does.
#pragma once
#include <coroutine>
#ifndef TASK_ATTRIBUTE
#define TASK_ATTRIBUTE
#endif
struct TASK_ATTRIBUTE Task {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct Last : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle own) noexcept { return own.promise().next; }
  };
  struct promise_type {
    std::coroutine_handle<> next = std::noop_coroutine();
    Task get_return_object() { return Handle::from_promise(*this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Last final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  Handle handle;
  Task(Handle handle) : handle(handle) {}
  Task(Task &&other) : handle(other.handle) { other.handle = {}; }
  ~Task() { if (handle) handle.destroy(); }
  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> parent) { handle.promise().next = parent; return handle; }
  void await_resume() {}
};
struct Sleep : std::suspend_always {
  void await_suspend(std::coroutine_handle<>) noexcept;
};
void use(void *);
void spawn(Task) noexcept;
