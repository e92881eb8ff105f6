// A child resumes its parent and then also transfers to it. The parent must go on from its later suspend.
// not fused: child<true> in parent
// fused: child<false> in parent
#include <string>

#include "coroutines.hpp"

static std::string trace;
template <bool Twice> struct ToParent : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<RethrowingTask::promise_type> h) {
    std::coroutine_handle<> parent = h.promise().parent;
    if (Twice) parent.resume();
    return parent;
  }
};
template <bool Twice> static RethrowingTask child() { co_await ToParent<Twice>{}; }
template <bool Twice> static RethrowingTask parent() {
  RethrowingTask inner = child<Twice>();
  co_await inner;
  trace += "A";
  co_await std::suspend_always{};
  trace += "B";
}

int main() {
  RethrowingTask task = parent<true>(), once = parent<false>();
  task.h.resume();
  if (trace != "AB" || !task.h.done()) return 1;
  once.h.resume();
  if (trace != "ABA" || once.h.done()) return 1;
  std::puts("ok");
}
