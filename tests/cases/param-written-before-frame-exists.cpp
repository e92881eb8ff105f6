// operator new writes to register-passed parameters before the frame exists;
// the copies the body sees must hold the written values.
#include "coroutines.hpp"

struct Pack { int v[4]; };
struct Allocator {
  NOINLINE static void* operator new(std::size_t n, Pack& p, int& i) { p.v[i] += 100; ++i; return std::malloc(n); }
  static void operator delete(void* p) { std::free(p); }
};
using CustomJob = BasicJob<std::suspend_always, std::suspend_always, Allocator>;

static int out;
NOINLINE CustomJob body(Pack p, int i) {
  co_await std::suspend_always{};
  out = p.v[i - 1] * 10 + p.v[i];
}
NOINLINE CustomJob start() { return body(Pack{{1, 2, 3, 4}}, opaque(1)); }

int main() {
  CustomJob j = start();
  while (!j.h.done()) { scrub_stack(); resume_deeper(j.h); }
  j.h.destroy();
  CHECK(out == 1023);
  std::puts("ok");
}
