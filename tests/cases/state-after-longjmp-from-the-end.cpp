// A coroutine that is past its last await jumps back in front of it, and sleeps there again.
#include "coroutines.hpp"
#include <csetjmp>

static std::jmp_buf again;
static int turns;
NOINLINE static void retry() { if (++turns < 3) std::longjmp(again, 1); }

struct Ready : std::suspend_always {
  bool await_ready() noexcept { return turns == 0; }
};

// The jump stays within the first call: the first turn does not sleep.
NOINLINE static GuardedJob work() {
  setjmp(again);
  co_await Ready{};
  if (turns == 0) retry();
}

int main() {
  auto h = work().h;
  CHECK(turns == 1 && live_frames == 1 && !h.done());
  h.resume();
  CHECK(live_frames == 0);
  std::puts("ok");
}
