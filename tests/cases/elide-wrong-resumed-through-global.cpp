// A frame moved to the caller's stack can still be resumed by a callee that finds its handle
// in a global; the caller must see the promise that resume wrote.
// elided: numbers in first
#include "coroutines.hpp"

std::coroutine_handle<> current;
NOINLINE void pump() noexcept { current.resume(); }
static Generator numbers(long v) { co_yield v; }

NOINLINE long first(long v) {
  Generator g = numbers(v);
  current = g.h;
  pump();
  return g.value();
}

int main() {
  CHECK(first(opaque(31L)) == 31);
  std::puts("ok");
}
