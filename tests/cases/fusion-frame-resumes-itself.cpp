// Each copy of a generator that resumes itself has another resume of the same frame. To fuse those in turn would use
// up the file's limits, and leave nothing for the next function.
// not fused: restless in first
// fused: calm in second
#include "coroutines.hpp"

struct Again : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { h.resume(); }
};
static Generator restless(long n) {
  co_yield 1;
  for (long i = 0; i < n; ++i) co_await Again{};
  co_yield 2;
}
NOINLINE long first(long n) {
  long sum = 0;
  for (Generator g = restless(n); g.next();) sum += g.value();
  return sum;
}

static Generator calm(long n) { while (n) co_yield n--; }
NOINLINE long second(long n) {
  long sum = 0;
  for (Generator g = calm(first(n)); g.next();) sum += g.value();
  return sum;
}

int main() {
  CHECK(second(opaque(3L)) == 6);
  std::puts("ok");
}
