// A frame that detaches keeps its block to itself, and frees it when it finishes: during the loop
// that made it, or after the function or coroutine with that loop is gone.
// flags: -Wl,--wrap=malloc,--wrap=free
#include "counting-malloc.hpp"
#include "eager.hpp"

NOINLINE static void in_function(long n, long resume_at) {
  for (long i = 0; i < n; ++i) {
    square(i, i == 3);
    if (i == resume_at) unpark();
  }
}
NOINLINE static Task in_coroutine(long n, long resume_at) {
  for (long i = 0; i < n; ++i) {
    square(i, i == 3);
    if (i == resume_at) unpark();
  }
  co_return 0;
}

template <class Loop> static void run(Loop loop, long own_blocks) {
  for (long resume_at : {-1, 3, 6}) {
    long before = mallocs;
    squares = 0;
    loop(opaque(10), opaque(resume_at));
    if (resume_at < 0) {
      CHECK(squares == 285 - 9 && live_blocks() == 1);
      scrub_stack();
      unpark();
    }
    CHECK(squares == 285 && live_blocks() == 0);
    allocates_at_most(mallocs - before, own_blocks + 4);
  }
}

int main() {
  run(in_function, 0);
  run([](long n, long resume_at) { in_coroutine(n, resume_at).run(); }, 1);
  std::puts("ok");
}
