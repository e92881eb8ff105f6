// Allocas that cross no suspend cost no malloc, even in a coroutine that has one that does.
// flags: -Wl,--wrap=malloc,--wrap=free
#include "coroutines.hpp"
#include "counting-malloc.hpp"

// Inlining brings a stacksave and a stackrestore, which end the capture.
__attribute__((always_inline)) static inline bool with_scratch(int n) {
  char scratch[n];
  return holds(filled(scratch, n, 's'), n, 's');
}

NOINLINE static Job scoped(int n) {
  for (int i = 0; i < 3; ++i) {
    CHECK(with_scratch(n + i));
    co_await std::suspend_always{};
  }
}

NOINLINE static Job beside_a_crossing_one(int n) {
  char* kept = filled(__builtin_alloca(n), n, 'k');
  for (int i = 0; i < 3; ++i) {
    CHECK(with_scratch(n + i));
    co_await std::suspend_always{};
    CHECK(holds(kept, n, 'k'));
  }
}

static void finish(Job job) {
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
}

int main() {
  finish(scoped(opaque(200)));
  CHECK(mallocs == 0);
  finish(beside_a_crossing_one(opaque(200)));
  CHECK(mallocs == 1 && frees == 1);
  std::puts("ok");
}
