// A 16 MiB frame must not be moved to the native stack, however clear its lifetime is.
// allocated: two_values in main: too large for the native stack
#include "coroutines.hpp"

static Generator two_values() {
  char buffer[16 << 20];
  opaque(+buffer)[0] = 1;
  co_yield 1;
  co_yield opaque(+buffer)[0];
}

int main() {
  long sum = 0;
  for (Generator values = two_values(); values.next();) sum += values.value();
  CHECK(sum == 2);
  std::puts("ok");
}
