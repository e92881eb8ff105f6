// A loop resumes the frame that its previous turn made.
// flags: -mllvm -corolith-verify
#include "coroutines.hpp"
static long total;
static LazyJob add(long n) { total += n; co_return; }
NOINLINE void pipeline(int n) {
  std::coroutine_handle<> previous;
  for (int i = 0; i < n; ++i) {
    std::coroutine_handle<> next = add(i).h;
    if (previous) previous.resume(), previous.destroy();
    previous = next;
  }
  if (previous) previous.destroy();
}
int main() { pipeline(opaque(5)); CHECK(total == 6); std::puts("ok"); }
