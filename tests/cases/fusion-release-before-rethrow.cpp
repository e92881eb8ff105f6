// Letting go of an exception runs its destructor, which may resume the suspended parent. That also holds
// for an exception_ptr that was built in the place of the argument of std::rethrow_exception.
// detoured: child<true> in parent
// fused: child<false> in parent
// On Windows, to move an exception_ptr is to copy it.
// except: windows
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

template <bool Releases> static Task child() {
  if constexpr (Releases) {
    if (fails) std::rethrow_exception(choose());
  } else if (fails) std::rethrow_exception(other);
  co_return 1;
}

struct Run : std::suspend_always {
  Task& task;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) noexcept { return waiter = h, task.h; }
};

static int starts;
template <bool Releases> NOINLINE static Task parent() {
  CHECK(++starts == 1);
  Task inner = child<Releases>();
  co_await Run{{}, inner};
  std::puts("ok");
  std::exit(0);
}

int main() {
  fails = false;
  parent<false>().h.resume();
  fails = true, starts = 0, waiter = {};

  stored = std::make_exception_ptr(Waking{});
  other = std::make_exception_ptr(1);
  parent<true>().h.resume();
  return 1;
}
