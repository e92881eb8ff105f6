// Eight elided children awaited one after another can share one region of the parent frame.
// Bound: 1 allocation, of one child (1024 bytes of locals) plus 256 for headers and promises.
// elided: leaf in middle
// elided: middle in parent
// flags: -DELIDABLE
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
NOINLINE void use(char* p, int n) noexcept { for (int i = 0; i < n; ++i) opaque(p)[i] = 1; out += n; }

Task leaf() { co_return 1; }
Task middle() { char b[1024]; use(b, 1024); long v = co_await leaf(); use(b, 1024); co_return v; }
#define ONE sum += co_await middle();
NOINLINE Task parent() { long sum = 0; ONE ONE ONE ONE ONE ONE ONE ONE co_return sum; }

int main() {
  Task t = parent();
  std::size_t size = last_size;
  CHECK(t.run() == 8);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 1024 + 256);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
