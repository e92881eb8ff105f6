// Two handlers of a child catch the same type, and LLVM asks only once for its number. That differs from function to
// function, so the handler in the detour must not compare with the number that the step has got.
#include "room.hpp"

struct Busy {};
struct Broken {};
struct Late {};
static long logged;
NOINLINE static void log(long n) noexcept { logged += opaque(n); }
NOINLINE static void try_now(long n) { if (opaque(n) % 2) throw Busy{}; if (n < 0) throw Broken{}; }
NOINLINE static void enqueue() { if (opaque(true)) throw Broken{}; }
struct Wait : std::suspend_always {
  void await_suspend(std::coroutine_handle<>) { enqueue(); }
};

static Task child(long n) {
  try {
    try_now(n);
    co_return 1;
  } catch (Broken&) {
    std::_Exit(2);
  } catch (Busy&) {
  }
  if (opaque(n) == 100) co_return 0;
  try {
    co_await Wait{};
  } catch (Late&) {
    co_return -2;
  } catch (Broken&) {
    TEN(log(1); log(1);)
    co_return 10;
  }
  co_return 100;
}
static Task parent(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) {
    sum += co_await child(i);
    sum += co_await child(i + 1);
  }
  co_return sum;
}

int main() {
  CHECK(opaque(parent)(opaque(2)).run() == 22 && logged == 40);
  std::puts("ok");
}
