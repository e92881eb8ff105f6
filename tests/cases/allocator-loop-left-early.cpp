// The frames that a loop in a coroutine makes are freed, whether the coroutine returns, throws or is
// destroyed while it is suspended.
// flags: -Wl,--wrap=malloc,--wrap=free
#include "counting-malloc.hpp"
#include "eager.hpp"

NOINLINE static void fail_if(bool fails) { if (fails) throw 7; }

NOINLINE static RethrowingTask loop(long n, long throw_at, long& sum) {
  for (long i = 0; i < n; ++i) {
    sum += co_await square(i, i == 2);
    if (i == 5) co_await Park{};
    fail_if(i == throw_at);
  }
}

static void run(long throw_at, int resumptions, long expected) {
  long sum = 0, thrown = -1;
  try {
    RethrowingTask task = loop(opaque(10), opaque(throw_at), sum);
    task.h.resume();
    while (resumptions--) unpark();
  } catch (int) {
    thrown = throw_at;
  }
  CHECK(thrown == throw_at && sum == expected && live_blocks() == 0);
}

int main() {
  run(-1, 2, 285);
  run(1, 0, 1);
  run(7, 2, 140);
  run(-1, 1, 55);
  std::puts("ok");
}
