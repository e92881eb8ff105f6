// Generators and tasks that take few rewrites, of many kinds.
#include "coroutines.hpp"

static Generator count_to(long n) { for (long i = 1; i <= n; ++i) co_yield i; }
static Generator doubled(Generator in) { while (in.next()) co_yield 2 * in.value(); }

static Task square(long n) { co_return n * n; }
static Task sum_of_squares(long n) {
  long sum = 0;
  for (Generator g = doubled(count_to(n)); g.next();) sum += co_await square(g.value());
  co_return sum;
}

int main() {
  CHECK(sum_of_squares(opaque(3L)).run() == 56);
  std::puts("ok");
}
