// Letting go of an exception runs its destructor, which may resume the suspended parent. That also holds
// for an exception_ptr that was built in the place of the argument of std::rethrow_exception.
#include <exception>

#include "coroutines.hpp"

static std::coroutine_handle<> waiter;
struct Waking {
  ~Waking() { if (auto parent = waiter) waiter = {}, parent.resume(); }
};
std::exception_ptr stored, other;
bool fails = true, keeps;

static std::exception_ptr choose() {
  {
    std::exception_ptr first = std::move(stored);
    if (keeps) return first;
  }
  return std::move(other);
}

static Task child() {
  if (fails) std::rethrow_exception(choose());
  co_return 1;
}

struct Run : std::suspend_always {
  Task& task;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) noexcept { return waiter = h, task.h; }
};

static int starts;
NOINLINE static Task parent() {
  CHECK(++starts == 1);
  Task inner = child();
  co_await Run{{}, inner};
  std::puts("ok");
  std::exit(0);
}

int main() {
  stored = std::make_exception_ptr(Waking{});
  other = std::make_exception_ptr(1);
  parent().h.resume();
  return 1;
}
