// Two locals are separate objects in the source, but one object once both are in the frame. That also
// holds for an assumption which is inlined after the split.
#include "coroutines.hpp"

static int write_twice(int* a, int* b, int i, int j) {
  __builtin_assume_separate_storage(a, b);
  a[i] = 1, a[j] = 2;
  return a[i];
}

static int seen;
template <bool Late> NOINLINE static Job job(int (*write)(int*, int*, int, int)) {
  int a[4] = {}, b[4] = {};
  opaque(&a), opaque(&b);
  co_await std::suspend_always{};
  seen = (Late ? write : write_twice)(a, b, opaque(1), opaque(1));
}

static int run(Job job) { return job.h.resume(), job.h.destroy(), seen; }

int main() {
  CHECK(run(job<false>(write_twice)) == 2);
  CHECK(run(job<true>(write_twice)) == 2);
  std::puts("ok");
}
