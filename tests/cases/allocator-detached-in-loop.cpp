// A frame that detaches keeps its block to itself, and frees it when it finishes: during the loop
// that made it, or after the coroutine with that loop is gone.
// flags: -Wl,--wrap=malloc,--wrap=free
#include "counting-malloc.hpp"
#include "eager.hpp"

NOINLINE static Task loop(long n, long resume_at) {
  for (long i = 0; i < n; ++i) {
    square(i, i == 3);
    if (i == resume_at) unpark();
  }
  co_return 0;
}

int main() {
  for (long resume_at : {-1, 3, 6}) {
    squares = 0;
    loop(opaque(10), opaque(resume_at)).run();
    if (resume_at < 0) {
      CHECK(squares == 285 - 9 && live_blocks() == 1);
      scrub_stack();
      unpark();
    }
    CHECK(squares == 285 && live_blocks() == 0);
  }
  std::puts("ok");
}
