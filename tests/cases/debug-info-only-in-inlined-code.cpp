// A coroutine without debug information may take in code that has some.
// flags: -g
#include "coroutines.hpp"

static long twice(long n) {
  long doubled = opaque(n) * 2;
  return opaque(doubled);
}

__attribute__((nodebug)) Generator doubles(long n) {
  for (;;) co_yield twice(n);
}

int main() {
  Generator numbers = doubles(2);
  numbers.next();
  CHECK(numbers.value() == 4);
  std::puts("ok");
}
