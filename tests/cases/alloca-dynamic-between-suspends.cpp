// A run-time-sized alloca that is only used between two suspends must compile and work.
// alloca is an extension.
#include "coroutines.hpp"

NOINLINE int fill(char* p, int n) { int s = 0; for (int i = 0; i < n; ++i) s += opaque(p)[i] = 2; return s; }
static int out;
NOINLINE Job body(int n) {
  co_await std::suspend_always{};
  out = fill(static_cast<char*>(__builtin_alloca(n)), n);
  co_await std::suspend_always{};
}

int main() {
  Job j = body(opaque(50));
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 100);
  std::puts("ok");
}
