// A long chain of symmetric transfers must run in constant stack, however it is instrumented.
// flags:
// flags: -fprofile-generate
// flags: -fsanitize=address
// flags: -fsanitize=memory
// flags: -fsanitize=thread
// flags: -fprofile-instr-generate -fcoverage-mapping
// flags: -finstrument-functions
// flags: -flto=thin
// flags: -flto=thin -fsanitize=memory
// flags: -flto=thin -fsanitize=thread
#include "coroutines.hpp"

static std::uintptr_t lowest = UINTPTR_MAX, highest;
NOINLINE static void note_depth() {
  auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (here < lowest) lowest = here;
  if (here > highest) highest = here;
}
NOINLINE Task leaf(long i) { note_depth(); co_return i; }
NOINLINE Task root(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) sum += co_await leaf(i % 10);
  co_return sum;
}

int main() {
  CHECK(root(100000).run() == 450000);
  CHECK(highest - lowest < 4096);
  std::puts("ok");
}
