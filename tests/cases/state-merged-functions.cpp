// Two states whose resume functions have the same code are still told apart by destroy, also when
// LLVM merges identical functions.
// flags:
// flags: -Xclang -fmerge-functions
#include "coroutines.hpp"
#include <initializer_list>

static long undone, finished;
NOINLINE static void undo(long n) noexcept { undone += n; }
NOINLINE static void finish() noexcept { ++finished; }
struct Rollback {
  long n;
  ~Rollback() { if (n) undo(n); }
};

// The three longs leave no padding for an index.
static Generator work(long way, long& out, long a, long b) {
  if (way == 0) {
    co_await std::suspend_always{};
    out = a + b;
  } else if (way == 1) {
    Rollback rollback{1};
    co_await std::suspend_always{};
    rollback.n = 0;
    finish();
  } else {
    co_await std::suspend_always{};
    finish();
  }
}

int main() {
  for (int way : {0, 1, 2}) {
    long out = 0;
    undone = 0;
    { Generator g = opaque(work)(way, out, 1, 2); g.next(); }
    CHECK(undone == (way == 1));
  }
  std::puts("ok");
}
