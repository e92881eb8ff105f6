// A parent that waits before it calls a large child does not hold the child's bytes meanwhile, whatever the attribute.
// flags: -DELIDABLE
#include "coroutines.hpp"
#include "counting-new.hpp"

static std::coroutine_handle<> parked;
struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
};

static Task child() {
  char buffer[8000];
  opaque(buffer + 0)[0] = 7;
  co_await Park{};
  co_return opaque(buffer + 0)[0];
}

NOINLINE static Task parent() {
  co_await Park{};
  co_return co_await child();
}

int main() {
  Task task = parent();
  at_most("frame", last_size, 400);
  task.h.resume();
  while (!task.h.done()) opaque(&parked)->resume();
  CHECK(task.await_resume() == 7);
  std::puts("ok");
}
