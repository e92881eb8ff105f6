// Pointers into a per-turn scratch array must refer to the current resume's storage,
// whatever the stack depth it is resumed at.
#include "coroutines.hpp"

struct Span { int *first, *last; };
NOINLINE int fill(Span s) { int t = 0; for (int* p = s.first; p != s.last; ++p) t += *p = 3; return t; }
static int out;
NOINLINE Job body(int turns, int n) {
  for (int i = 0; i < turns; ++i) {
    { int scratch[32]; out += fill({scratch, scratch + n}) + scratch[n - 1]; }
    co_await std::suspend_always{};
  }
}

int main() {
  Job j = body(opaque(4), opaque(20));
  for (int i = 0; !j.h.done(); ++i) i % 2 ? j.h.resume() : resume_deeper(j.h);
  j.h.destroy();
  CHECK(out == 252);
  std::puts("ok");
}
