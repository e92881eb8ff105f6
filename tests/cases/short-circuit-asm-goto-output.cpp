// The cleanup of a short circuit gets the output of an inlined `asm goto`, whichever way that has left by.
// targets: x86_64
#include "result.hpp"

static long closed;
struct File { long number; ~File() { closed = number; } };
NOINLINE static Result step(int error) { return {1, opaque(error)}; }

__attribute__((always_inline)) inline long successor(long number) {
  long next;
  asm goto("lea 1(%1), %0; test %1, %1; jnz %l[done]" : "=&r"(next) : "r"(number) : "cc" : done);
  std::abort();
done:
  return next;
}

NOINLINE static Result opens(long number, int error) {
  File file{successor(number)};
  co_return co_await step(error);
}

int main() {
  CHECK(opens(opaque(41), opaque(2)).error == 2 && closed == 42);
  std::puts("ok");
}
