// A resume inside await_suspend may lead back to the same coroutine, so the tight stack budget applies.
// allocated: big in link: too large for the native stack
#include "coroutines.hpp"

static Generator big(long n) {
  char buffer[30000];
  opaque(&buffer[0])[0] = 1;
  co_yield n;
  co_yield opaque(&buffer[0])[0];
}

struct WakeNext : std::suspend_always {
  std::coroutine_handle<> next;
  void await_suspend(std::coroutine_handle<>) noexcept { next.resume(); opaque(0); }
};

static long total;
NOINLINE static LazyJob link(std::coroutine_handle<> next) {
  { Generator g = big(1); g.next(); total += g.value(); }
  co_await WakeNext{{}, next};
}

int main() {
  std::coroutine_handle<> head = std::noop_coroutine();
  for (int i = 0; i < 1000; ++i) head = link(head).h;
  head.resume();
  CHECK(total == 1000);
  std::puts("ok");
}
