// The coroutines that main.cpp calls.
#include "coroutines.hpp"

static Task square(long n) { co_return n * n; }
Task sum_of_squares(long a, long b) { co_return co_await square(a) + co_await square(b); }

Generator count_to(long limit) {
  for (long i = 1; i <= limit; ++i) co_yield i;
}

RethrowingTask fails(bool does) {
  if (does) throw 7;
  co_return;
}
