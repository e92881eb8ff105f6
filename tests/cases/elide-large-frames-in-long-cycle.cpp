// A recursion that goes through more functions than are searched is still given only a little stack.
// allocated: buffered in level: too large for the native stack
#include "owners.hpp"

static Generator buffered(long n) {
  char buffer[30000];
  opaque(+buffer)[0] = 1;
  co_yield n;
  co_yield opaque(+buffer)[0];
}

static long level(long depth);
template <int Left> NOINLINE static long pass_on(long depth) {
  if constexpr (Left == 0) return level(depth);
  else return pass_on<Left - 1>(opaque(depth));
}

NOINLINE static long level(long depth) {
  if (depth == 0) return 0;
  Generator g = buffered(depth);
  CHECK(pull(g) == depth);
  return pass_on<270>(depth - 1) + pull(g);
}

int main() {
  CHECK(level(opaque(320)) == 320);
  std::puts("ok");
}
