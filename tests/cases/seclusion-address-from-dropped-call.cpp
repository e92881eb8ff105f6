// LLVM drops the second of two equal calls that only write memory. The address of a fused frame's local, which the first
// has stored, must still lead to that local in the next turn of the frame's scope.
#include "room.hpp"

struct Slot { std::uintptr_t place; } slot;
NOINLINE void point(Slot* slot, std::uintptr_t place) noexcept { slot->place = place; }
NOINLINE long peek(Slot* slot) noexcept { return *reinterpret_cast<long*>(slot->place); }

static Generator pick(long n) {
  long value = n;
  co_yield 0;
  point(&slot, reinterpret_cast<std::uintptr_t>(&value));
  co_yield peek(&slot);
}
long total(long first, long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i) {
    Generator numbers = pick(first + i);
    numbers.next();
    numbers.next();
    sum += numbers.value();
  }
  return sum;
}
// The loop is unrolled in the first of these, and the second call goes in the other.
long of_two(long first) { return total(first, 2); }
long of_next_two(long first) { return of_two(first + 1); }

static Task same(long n) { co_return n; }
static Task parent(long n) {
  long sum = of_next_two(n);
  for (long i = 0; i < n; ++i) sum += co_await same(i);
  co_return sum;
}

int main() {
  CHECK(opaque(parent)(opaque(4)).run() == 5 + 6 + 6);
  std::puts("ok");
}
