// A store through a __restrict parameter must be visible to the resumer at the next suspend.
// __restrict is an extension, and its meaning across a suspend is unspecified.
#include "coroutines.hpp"

NOINLINE Job body(int* __restrict out) {
  *out = 1;
  co_await std::suspend_always{};
  *out += 1;
}

int main() {
  int cell = 0;
  Job j = body(&cell);
  CHECK(cell == 1);
  cell = 10;
  j.h.resume();
  CHECK(cell == 11);
  j.h.destroy();
  std::puts("ok");
}
