// What a continuation keeps on the native stack is not added to each level of a recursive caller.
// not fused: lines in descend: native stack
#include "coroutines.hpp"

NOINLINE static long fill(char* buffer, long n) { opaque(buffer)[0] = 1; return n; }

static Generator lines(long n) {
  for (;;) {
    long length;
    { char buffer[16384]; length = fill(buffer, n); }
    co_yield length;
  }
}

NOINLINE static long descend(long depth) {
  if (depth == 0) return 0;
  long own;
  { Generator g = lines(1); g.next(); own = g.value(); }
  return opaque(descend(depth - 1)) + own;
}

int main() {
  CHECK(descend(opaque(2000)) == 2000);
  std::puts("ok");
}
