// The output of an asm goto must survive a suspend. asm goto is an extension.
// targets: x86_64 i686 aarch64 windows
#include "coroutines.hpp"

static inline int checked_double(int x) {
#ifdef __aarch64__
  asm goto("adds %w0, %w0, %w0; b.vs %l[overflow]" : "+r"(x) : : "cc" : overflow);
#else
  asm goto("addl %0, %0; jo %l[overflow]" : "+r"(x) : : "cc" : overflow);
#endif
  return x;
overflow:
  std::abort();
}
static int out;
NOINLINE Job body(int x) {
  int y = checked_double(x);
  co_await std::suspend_always{};
  out = y;
}

int main() {
  Job j = body(opaque(21));
  j.h.resume();
  j.h.destroy();
  CHECK(out == 42);
  std::puts("ok");
}
