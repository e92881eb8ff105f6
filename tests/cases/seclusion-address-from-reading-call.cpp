// A function that reads other memory works out an address in a fused frame. LLVM calls it once, before the frame's
// scope begins, and then inlines the whole loop into a coroutine. A read through that address must still find what was
// stored there.
#include "room.hpp"

long chosen;
NOINLINE long* element(const long& index, long* table) noexcept { return table + index; }

static Generator pick(long n) {
  long table[4] = {n, n + 1, n + 2, n + 3};
  co_yield 0;
  co_yield *element(chosen, table);
}
static long total(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) {
    Generator numbers = pick(i);
    numbers.next();
    numbers.next();
    sum += numbers.value();
  }
  return sum;
}
static Task same(long n) { co_return n; }
static Task parent(long n) {
  long sum = total(n);
  for (long i = 0; i < n; ++i) sum += co_await same(i);
  co_return sum;
}

int main() {
  chosen = opaque(2);
  CHECK(opaque(parent)(opaque(4)).run() == 14 + 6);
  std::puts("ok");
}
