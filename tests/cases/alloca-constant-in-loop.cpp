// Each execution of a constant-size alloca in a loop must yield distinct storage.
// alloca is an extension.
#include "coroutines.hpp"

static int out;
NOINLINE Job body(int n) {
  co_await std::suspend_always{};
  int* cells[8];
  for (int i = 0; i < n; ++i) *(cells[i] = opaque(static_cast<int*>(__builtin_alloca(sizeof(int))))) = i + 1;
  for (int i = 0; i < n; ++i) out = out * 10 + *cells[i];
}

int main() {
  Job j = body(opaque(3));
  j.h.resume();
  j.h.destroy();
  CHECK(out == 123);
  std::puts("ok");
}
