// Two coroutines whose parts have the same code each free their frames and run their destructors,
// also when the compiler merges such functions.
// flags: -Xclang -fmerge-functions
// flags: -Xclang -fmerge-functions -flto
#include <initializer_list>

#include "coroutines.hpp"
#include "poisoning-new.hpp"

Generator up(long n) { for (long i = 0; i < n; ++i) co_yield i; }
Generator down(long n) { for (long i = 0; i < n; ++i) co_yield n - 1 - i; }

NOINLINE static long sum(Generator& values) {
  long total = 0;
  while (values.next()) total += values.value();
  return total;
}

static long destroyed;
struct Local { ~Local() { ++destroyed; } };
struct Maybe : std::suspend_always {
  NOINLINE bool await_suspend(std::coroutine_handle<>) noexcept { return opaque(true); }
};

// The state for the loop records itself anew in each turn.
template <int> NOINLINE LazyJob waits() {
  Local local;
  const long wide = opaque(1L);
  for (;;) co_await Maybe{};
}

// With some frames elided and others not, each must find out where it lives.
long elided() {
  Generator a = up(3), b = down(3);
  return sum(a) + sum(b);
}

int main() {
  CHECK(elided() == 6);
  for (auto make : {up, down}) {
    Generator values = opaque(make)(4);
    CHECK(sum(values) == 6);
  }
  for (auto make : {waits<0>, waits<1>}) {
    LazyJob job = opaque(make)();
    job.h.resume(), job.h.resume();
    job.h.destroy();
  }
  CHECK(destroyed == 2 && live_blocks() == 0);
  std::puts("ok");
}
