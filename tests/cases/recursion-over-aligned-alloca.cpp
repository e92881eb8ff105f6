// A recursive coroutine frees all its blocks also if an alloca outside the entry block makes its frame
// over-aligned, so that the frame does not start where its block does.
#include "coroutines.hpp"
#include "poisoning-new.hpp"

static Task leaves(long n) {
  long* mine = static_cast<long*>(__builtin_alloca_with_align(64, 512));
  opaque(mine)[0] = n;
  if (!n) co_return 1;
  long left = co_await leaves(n - 1);
  long right = co_await leaves(n - 1);
  CHECK(opaque(mine)[0] == n);
  co_return left + right;
}

int main() {
  CHECK(leaves(opaque(5)).run() == 32);
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
