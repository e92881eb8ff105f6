// A value is reloaded for its use also where that comes right after a call whose result is stored.
#include "coroutines.hpp"

NOINLINE static long may_throw(long n) { if (opaque(false)) throw 1; return n; }

NOINLINE static Task job(long n) {
  const long first = may_throw(1);
  const long product = opaque(n * n);
  for (int turn = 0; turn < 3; ++turn) co_await std::suspend_always{};
  co_await std::suspend_always{};
  co_await std::suspend_always{};
  co_return first + product + n;
}

int main() {
  Task task = job(opaque(6));
  while (!task.h.done()) task.h.resume();
  CHECK(task.await_resume() == 43);
  std::puts("ok");
}
