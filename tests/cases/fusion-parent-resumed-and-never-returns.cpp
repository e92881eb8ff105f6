// A child's body may resume its parent if that never gets as far as destroying the child.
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

int main() {
  Task task = parent();
  waiting = task.h;
  task.run();
  CHECK(false);
}
