// A child resumes its parent and then also transfers to it. The parent must go on from its later suspend.
#include <string>

#include "coroutines.hpp"

static std::string trace;
struct ResumeTwice : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<RethrowingTask::promise_type> h) {
    std::coroutine_handle<> parent = h.promise().parent;
    parent.resume();
    return parent;
  }
};
static RethrowingTask child() { co_await ResumeTwice{}; }
static RethrowingTask parent() {
  RethrowingTask inner = child();
  co_await inner;
  trace += "A";
  co_await std::suspend_always{};
  trace += "B";
}

int main() {
  RethrowingTask task = parent();
  task.h.resume();
  if (trace != "AB" || !task.h.done()) return 1;
  std::puts("ok");
}
