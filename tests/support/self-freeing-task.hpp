// A task that hands its result to its awaiter, destroys itself, and only then transfers to its parent.
#pragma once
#include <utility>

#include "coroutines.hpp"

struct AWAIT_ELIDABLE SelfFreeingTask {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    promise_type() = default;
    SelfFreeingTask* owner;
    std::coroutine_handle<> parent;
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(Handle h) noexcept {
        std::coroutine_handle<> parent = h.promise().parent;
        h.promise().owner->h = nullptr;
        h.destroy();
        return parent;
      }
    };
    SelfFreeingTask get_return_object() noexcept { return SelfFreeingTask(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long v) noexcept { owner->value = v; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  Handle h;
  long value = 0;
  explicit SelfFreeingTask(Handle c) : h(c) {}
  SelfFreeingTask(SelfFreeingTask&& o) noexcept : h(std::exchange(o.h, nullptr)) {}
  ~SelfFreeingTask() { if (h) h.destroy(); }
  bool await_ready() noexcept { return false; }
  Handle await_suspend(std::coroutine_handle<> p) noexcept { h.promise().owner = this, h.promise().parent = p; return h; }
  long await_resume() noexcept { return value; }
  void start() { await_suspend(std::noop_coroutine()).resume(); }
};
