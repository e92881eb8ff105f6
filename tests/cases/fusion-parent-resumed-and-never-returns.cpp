// A child's body may resume its parent if that never gets as far as destroying the child.
// not fused: child in parent
// fused: child in returns
#include "coroutines.hpp"

static std::coroutine_handle<> waiting;
NOINLINE static void wake() noexcept { opaque(waiting).resume(); }
[[noreturn]] NOINLINE static void shut_down() {
  if (opaque(false)) throw 1;
  std::puts("ok");
  std::exit(0);
}

static int starts;
static Task child() { wake(); co_return 1; }
static Task parent() {
  CHECK(++*opaque(&starts) == 1);
  Task task = child();
  co_await task;
  shut_down();
}

// To resume this one would destroy the running child, so it is taken not to happen.
static Task returns() { co_return co_await child(); }

int main() {
  waiting = std::noop_coroutine();
  CHECK(opaque(returns)().run() == 1);

  Task task = parent();
  waiting = task.h;
  task.run();
  CHECK(false);
}
