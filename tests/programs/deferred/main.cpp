// Calls the coroutines of tasks.cpp, and prints how many frames it has allocated.
#include "coroutines.hpp"
#include "counting-new.hpp"

Task sum_of_squares(long a, long b);
Generator count_to(long limit);
RethrowingTask fails(bool does);

static Task total(long limit) {
  long sum = 0;
  for (Generator numbers = count_to(limit); numbers.next();) sum += co_await sum_of_squares(numbers.value(), 1);
  co_return sum;
}

int main() {
  CHECK(total(opaque(10)).run() == 395);
  std::printf("%zu allocations\n", opaque(allocations));
  try {
    fails(opaque(true)).h.resume();
  } catch (int) {
    std::puts("ok");
  }
}
