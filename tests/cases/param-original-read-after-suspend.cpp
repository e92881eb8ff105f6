// The copy of a parameter keeps its value across a suspend, also when operator new was shown the original.
// flags:
// flags: -DWALKS
#include "coroutines.hpp"

struct Pair { long cells[2]; };

#ifdef WALKS
NOINLINE long sum(const long* first, const long* last) noexcept {
  long total = 0;
  for (; first != last; ++first) total += *first;
  return total;
}
static long look(const Pair& pair, long count) { return sum(pair.cells, pair.cells + count); }
#else
static long look(const Pair& pair, long index) { return pair.cells[index]; }
#endif

static volatile long hint;
struct Hinted {
  static void* operator new(std::size_t size, const Pair& pair, long index) { return hint = look(pair, index), std::malloc(size); }
  static void operator delete(void* block) { std::free(block); }
};
using HintedJob = BasicJob<std::suspend_never, std::suspend_always, Hinted>;

NOINLINE static void check(Pair* pair) { CHECK(opaque(pair)->cells[0] == 11 && pair->cells[1] == 22); }

NOINLINE static HintedJob job(Pair pair, long index) {
  co_await std::suspend_always{};
  Pair copy = pair;
  check(&copy);
  opaque(&pair);
}

int main() {
  HintedJob running = job({opaque(11), opaque(22)}, opaque(1));
  resume_deeper(running.h);
  running.h.destroy();
  std::puts("ok");
}
