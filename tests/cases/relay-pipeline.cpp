// Each value passes through three stages in order, whether or not the source has to wait for it.
// elided: numbers in digits
// elided: odd in digits
// elided: doubled in digits
// flags:
// flags: -DRETHROWS
// fused: numbers in digits
// fused: odd in digits
// fused: doubled in digits
#define BOUNDS_FOR_LINUX
#include "room.hpp"
#include "stream.hpp"

static Stream numbers(long n) {
  for (long i = 0; i < n; ++i) {
    if (i % 4 == 1) co_await Park{};
    co_yield i;
  }
}
static Stream odd(Stream in) {
  while (co_await in.next())
    if (in.value() % 2) co_yield in.value();
}
static Stream doubled(Stream in) {
  while (co_await in.next()) co_yield 2 * in.value();
}
NOINLINE static Task digits(long n) {
  long all = 0;
  Stream in = doubled(odd(numbers(n)));
  while (co_await in.next()) all = 100 * all + in.value();
  co_return all;
}

int main() {
  {
    Task task = digits(opaque(10));
    task.h.resume();
    at_most("blocks", live_blocks(), 1);
    long waits = 0;
    for (; parked; ++waits) resume_deeper(std::exchange(parked, nullptr));
    CHECK(waits == 3 && task.h.done() && task.await_resume() == 2'06'10'14'18);
  }
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
