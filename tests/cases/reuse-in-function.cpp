// A loop in a plain function allocates one block for its eager tasks, and frees it on return and
// when an exception leaves the function.
// flags: -Wl,--wrap=malloc,--wrap=free
#include "counting-malloc.hpp"
#include "eager.hpp"

NOINLINE static void fail_if(bool fails) { if (fails) throw 7; }

NOINLINE static void loop(long n, long return_at, long throw_at) {
  for (long i = 0; i < n; ++i) {
    square(i, opaque(false));
    if (i == return_at) return;
    fail_if(i == throw_at);
  }
}

static void run(long n, long return_at, long throw_at, long expected) {
  long before = mallocs, thrown = -1;
  squares = 0;
  try {
    loop(opaque(n), opaque(return_at), opaque(throw_at));
  } catch (int) {
    thrown = throw_at;
  }
  CHECK(thrown == throw_at && squares == expected && live_blocks() == 0);
  allocates_at_most(mallocs - before, 1);
}

int main() {
  run(0, -1, -1, 0);
  run(10, -1, -1, 285);
  run(10, 3, -1, 14);
  run(10, -1, 4, 30);
  std::puts("ok");
}
