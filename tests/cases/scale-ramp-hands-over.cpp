// The first call of a very large coroutine runs on past awaits that are ready, and can finish it.
#include <initializer_list>

#include "coroutines.hpp"

static long calls, wait_at;
static std::coroutine_handle<> parked;
struct Step {
  NOINLINE bool await_ready() noexcept { return ++calls != wait_at; }
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
  long await_resume() noexcept { return calls; }
};
#define TEN(x) x x x x x x x x x x

NOINLINE static GuardedJob large(long& out) {
  long sum = 0;
  TEN(TEN(TEN(sum = sum * 3 % 1009 + co_await Step{};)))
  out = sum;
}

int main() {
  long expected = 0;
  for (long i = 1; i <= 1000; ++i) expected = expected * 3 % 1009 + i;
  for (long at : {0, 1, 2, 700}) {
    long out = -1;
    calls = 0, wait_at = at;
    large(out);
    CHECK(calls == (at ? at : 1000));
    if (at) resume_deeper(parked);
    CHECK(out == expected && live_frames == 0);
  }
  std::puts("ok");
}
