// A join whose tasks never sleep becomes part of its parent. They still run in order, and each is destroyed once.
// fused: wrap in root
// fused: square in root
// flags:
// flags: -DNESTED
#include "join.hpp"
#include "poisoning-new.hpp"
#include "room.hpp"
#include "trace.hpp"

static Task square(long n, char event) {
  NoteAtExit local{event};
  co_return n * n;
}
NOINLINE static Task root(long turns) {
  long sum = 0;
  for (long i = 0; i < turns; ++i) {
    sum += co_await join(square(i, 'a'), square(i + 1, 'b'));
    note('.');
  }
  co_return sum;
}

int main() {
  CHECK(root(opaque(3L)).run() == 19);
  CHECK(traced("ab.ab.ab.") && live_blocks() == 0);
  std::puts("ok");
}
