// The copy of a parameter keeps its value across a suspend, also when operator new has walked over the original.
#include "coroutines.hpp"

struct Pair { long cells[2]; };

NOINLINE long sum(const long* first, const long* last) noexcept {
  long total = 0;
  for (; first != last; ++first) total += *first;
  return total;
}

static volatile long hint;
struct Hinted {
  static void* operator new(std::size_t size, const Pair& pair, long count) { return hint = sum(pair.cells, pair.cells + count), std::malloc(size); }
  static void operator delete(void* block) { std::free(block); }
};
using HintedJob = BasicJob<std::suspend_never, std::suspend_always, Hinted>;

NOINLINE static void check(Pair* pair) { CHECK(opaque(pair)->cells[0] == 11 && pair->cells[1] == 22); }

NOINLINE static HintedJob job(Pair pair, long count) {
  co_await std::suspend_always{};
  Pair copy = pair;
  check(&copy);
  opaque(&pair);
}

int main() {
  HintedJob running = job({opaque(11), opaque(22)}, opaque(2));
  resume_deeper(running.h);
  running.h.destroy();
  std::puts("ok");
}
