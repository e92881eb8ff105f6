// Awaits two tasks at once, and adds their results. Each gets a wrapper coroutine, whose promise points to an atomic
// counter beside the wrappers' handles. With -DNESTED the last to finish resumes the parent instead of transferring to it.
#pragma once
#include <utility>

#include "coroutines.hpp"

struct Latch {
  int left;
  std::coroutine_handle<> waiter;
  bool arrive() noexcept { return __atomic_sub_fetch(&left, 1, __ATOMIC_ACQ_REL) == 0; }
};

struct Branch {
  struct promise_type {
    promise_type() = default;
    Latch* latch;
    long value = 0;
    struct Final : std::suspend_always {
      auto await_suspend(std::coroutine_handle<promise_type> h) noexcept {
        Latch* latch = h.promise().latch;
#ifdef NESTED
        if (latch->arrive()) latch->waiter.resume();
#else
        return latch->arrive() ? latch->waiter : std::noop_coroutine();
#endif
      }
    };
    Branch get_return_object() noexcept { return Branch(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long v) noexcept { value = v; }
    void unhandled_exception() noexcept { value = -1; }
  };
  std::coroutine_handle<promise_type> h;
  explicit Branch(std::coroutine_handle<promise_type> c) : h(c) {}
  Branch(Branch&& o) noexcept : h(std::exchange(o.h, nullptr)) {}
  ~Branch() { if (h) h.destroy(); }
  void start(Latch& latch) { h.promise().latch = &latch; h.resume(); }
  long value() const noexcept { return h ? h.promise().value : 0; }
};

struct Join : Latch {
  Branch first, second;
  // The parent counts as one until it has started both.
  Join(Branch a, Branch b) : Latch{3, nullptr}, first(std::move(a)), second(std::move(b)) {}
  bool await_ready() noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> h) {
    waiter = h;
    first.start(*this), second.start(*this);
    return !arrive();
  }
  long await_resume() noexcept { return first.value() + second.value(); }
};

template <class Awaitable> static Branch wrap(Awaitable awaitable) { co_return co_await awaitable; }
template <class A, class B> static Join join(A a, B b) { return {wrap(std::move(a)), wrap(std::move(b))}; }

// The frames of a join can be elided only if all code that may get at a sleeping one is in sight, as it is here.
static std::coroutine_handle<> sleepers[2];
struct Sleep : std::suspend_always {
  long slot;
  void await_suspend(std::coroutine_handle<> h) noexcept { sleepers[slot] = h; }
};
