// A frame is no automatic variable of its creator: it keeps its state when longjmp comes back there.
// allocated: count in third: uses setjmp
#include <csetjmp>

#include "coroutines.hpp"

static std::jmp_buf recovery;
[[noreturn]] NOINLINE static void fail() { std::longjmp(recovery, 1); }

static Generator count() { for (long n = 0;; ++n) co_yield n; }

NOINLINE static long third() {
  Generator g = count();
  if (setjmp(recovery) == 0) {
    g.next();
    g.next();
    fail();
  }
  g.next();
  return g.value();
}

int main() {
  CHECK(third() == 2);
  std::puts("ok");
}
