// A stack-passed struct must be copied into the frame, not referred to in the caller's stack.
#include "coroutines.hpp"

struct Big { long v[12]; };
static long out;
NOINLINE long total(Big b) { long s = 0; for (long x : b.v) s += x; return s; }
NOINLINE LazyJob body(Big b) { co_await std::suspend_always{}; out = total(b); }
NOINLINE LazyJob start() { Big b; for (int i = 0; i < 12; ++i) b.v[i] = opaque(i); return body(b); }

int main() {
  LazyJob j = start();
  while (!j.h.done()) { scrub_stack(); j.h.resume(); }
  j.h.destroy();
  CHECK(out == 66);
  std::puts("ok");
}
