// The compiler ends when the addresses of two locals of a child meet in a phi at the start of its detour.
#include "room.hpp"

static long count, other;
NOINLINE static void fill(long* place) noexcept { *opaque(place) = 7; }

static Task child(long n) {
  long a, b;
  long* place = &a;
  if (n != 1) {
    ++count;
    place = &b;
    if (other != n) co_return 1;
  }
  fill(place);
  co_return *place;
}
static Task parent(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) {
    Task named = child(i);
    sum += co_await named;
    if (sum < 0) co_await std::suspend_always{};
  }
  co_return sum;
}

int main() {
  other = opaque(2);
  CHECK(opaque(parent)(opaque(4)).run() == 16 && count == 3);
  std::puts("ok");
}
