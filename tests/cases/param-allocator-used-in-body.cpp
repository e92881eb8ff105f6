// Parameters passed to the promise's operator new must keep their values in the body,
// across suspends.
#include "coroutines.hpp"

struct Arena { long used = 0; };
static int seen_tag;
struct Allocator {
  static void* operator new(std::size_t n, int tag) { seen_tag = tag; return std::malloc(n); }
  static void* operator new(std::size_t n, Arena& a, int) { a.used += n; return std::malloc(n); }
  static void operator delete(void* p) { std::free(p); }
};
using CustomJob = BasicJob<std::suspend_always, std::suspend_always, Allocator>;

static long out;
NOINLINE CustomJob tagged(int x) { ++x; co_await std::suspend_always{}; out += *opaque(&x); }
NOINLINE CustomJob pooled(Arena& a, int x) { co_await std::suspend_always{}; out += x * (a.used > 0); }

int main() {
  Arena arena;
  CustomJob jobs[] = {tagged(opaque(40)), pooled(arena, opaque(100))};
  for (CustomJob j : jobs) {
    while (!j.h.done()) { scrub_stack(); j.h.resume(); }
    j.h.destroy();
  }
  CHECK(seen_tag == 40 && out == 141);
  std::puts("ok");
}
