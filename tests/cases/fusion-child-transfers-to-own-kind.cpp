// A child that transfers to a new coroutine of its own kind is suspended from then on. That one may resume the
// parent, which then destroys the child.
// fused: hop in parent
#include "room.hpp"

static std::coroutine_handle<> waiter, successor;
NOINLINE static void wake() noexcept { opaque(&waiter)->resume(); }

struct Jump : std::suspend_always {
  std::coroutine_handle<> next;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return next; }
};

static LazyJob hop(int left) {
  if (left) co_await Jump{{}, successor = hop(left - 1).h};
  else wake();
}

struct Run : std::suspend_always {
  std::coroutine_handle<> child;
  ~Run() { child.destroy(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) noexcept { return waiter = h, child; }
};

static int starts, wakes;
NOINLINE static LazyJob parent(int hops) {
  CHECK(++starts == 1);
  co_await Run{{}, hop(hops).h};
  ++wakes;
}

int main() {
  LazyJob job = parent(opaque(1));
  job.h.resume();
  CHECK(wakes == 1 && job.h.done());
  job.h.destroy(), successor.destroy();
  std::puts("ok");
}
