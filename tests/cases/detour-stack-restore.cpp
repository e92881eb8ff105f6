// The array of variable length is optimised away, but its stacksave and stackrestore stay. The child's detour must not
// restore the stack pointer that its step has saved in another function.
#include "room.hpp"

static long logged;
NOINLINE static void log(long n) noexcept { logged += opaque(n); }

static inline __attribute__((always_inline)) void work(long n) noexcept {
  {
    char unused[n + 1];
    unused[0] = 0;
    if (n % 4 != 3) return;
    for (long i = 0; i < n; ++i) log(1);
  }
  TEN(TEN(log(1);))
}
static Task child(long n) {
  work(n);
  co_return n;
}
static Task parent(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) {
    Task first = child(i);
    sum += co_await first;
    Task second = child(i + 1);
    sum += co_await second;
    if (sum < 0) co_await std::suspend_always{};
  }
  co_return sum;
}

int main() {
  CHECK(opaque(parent)(opaque(4)).run() == 16 && logged == 206);
  std::puts("ok");
}
