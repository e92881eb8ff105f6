// A handle that is null or a frame on the heap is resumed where the making of the frame does not dominate.
// flags: -mllvm -corolith-verify
#include "coroutines.hpp"
static long total;
static LazyJob add(long n) { total += n; co_return; }
std::coroutine_handle<> kept;
NOINLINE void maybe(bool wanted) {
  std::coroutine_handle<> h;
  if (wanted) kept = h = add(5).h;
  for (int i = 0; i < opaque(3); ++i) total += opaque(1);
  if (h) h.resume();
}
int main() { maybe(opaque(true)); kept.destroy(); maybe(opaque(false)); CHECK(total == 11); std::puts("ok"); }
