// A little of everything, so that each of LLVM's five coroutine passes would have work to do.
#define ELIDABLE
#include "coroutines.hpp"

static Generator count_to(long n) {
  for (long i = 1; i <= n; ++i) co_yield i;
}

NOINLINE long triangle(long n) {
  long sum = 0;
  for (Generator numbers = count_to(n); numbers.next();) sum += numbers.value();
  return sum;
}

NOINLINE void reject_odd(long n) {
  if (n % 2) throw n;
}

static Task square(long n) { co_return n * n; }

NOINLINE Task sum_even_squares(long n) {
  struct { long sum, rejected; } totals{};
  for (long i = 0; i < n; ++i) {
    try {
      long scratch[4] = {i};
      long squared = co_await square(opaque(+scratch)[0]);
      reject_odd(scratch[0]);
      totals.sum += squared;
    } catch (long) {
      ++totals.rejected;
    }
  }
  CHECK(totals.rejected == n / 2);
  co_return totals.sum;
}

NOINLINE Task square_plus_one(long n) { co_return co_await square(n) + 1; }

NOINLINE Job add_later(long* total, long amount) {
  co_await std::suspend_always{};
  *total += amount;
}

int main() {
  CHECK(triangle(opaque(10L)) == 55);
  CHECK(square_plus_one(opaque(3L)).run() == 10);
  long total = sum_even_squares(opaque(6L)).run();
  Job job = add_later(&total, 22);
  job.h.resume();
  job.h.destroy();
  CHECK(total == 42);
  std::puts("ok");
}
