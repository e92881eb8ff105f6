// Compiled twice, once with -DFIRST. Each side resumes and destroys the other's coroutines.
#include "shared.hpp"

#ifdef FIRST
#define SELF first
#define OTHER second
#else
#define SELF second
#define OTHER first
#endif

Generator SELF::multiples(long step) {
  Counted local;
  for (long i = 1; i <= 5; ++i) co_yield i * step;
}

Generator SELF::make_shared(long step) { return shared_multiples(step); }

Task SELF::ping_pong(long depth) {
  Counted local;
  if (depth == 0) co_return 0;
  long below = co_await OTHER::ping_pong(depth - 1);
  co_return below + depth;
}

// Destroys the generator at each of its suspend points in turn, the first and the final included.
template <Generator (*make)(long)> static void check_generator() {
  for (long taken = 0; taken <= 6; ++taken) {
    {
      Generator numbers = make(opaque(3L));
      for (long i = 1; i <= taken; ++i) {
        CHECK(numbers.next() == (i <= 5));
        CHECK(numbers.h.done() || (numbers.value() == 3 * i && alive == 1));
      }
    }
    CHECK(alive == 0);
  }
}

void SELF::check() {
  check_generator<OTHER::multiples>();
  check_generator<OTHER::make_shared>();
  check_generator<shared_multiples>();
  CHECK(OTHER::ping_pong(opaque(20L)).run() == 210);
  CHECK(alive == 0);
}

#ifdef FIRST
int main() {
  first::check();
  second::check();
  std::puts("ok");
}
#endif
