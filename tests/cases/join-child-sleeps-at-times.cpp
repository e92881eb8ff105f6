// A task of a join mostly runs through, and at times sleeps. The parent then waits with the right count, and its own
// values survive.
// fused: stalls in stalled_root
// elided: wrap in root
// flags:
// flags: -DNESTED
#include "join.hpp"
#include "poisoning-new.hpp"
#include "room.hpp"

static Task twice(long n, bool sleeps) {
  if (sleeps) co_await Sleep{{}, 0};
  co_return n * 2;
}
NOINLINE static Task root(long turns, long sleeper) {
  long sum = 0;
  for (long i = 0; i < turns; ++i) sum = sum * 3 + co_await join(twice(i, sleeper == 2 * i), twice(10, sleeper == 2 * i + 1));
  co_return sum;
}

// Nothing can wake this one, so its frame stays known.
static Task stalls(bool stops) {
  if (stops) co_await std::suspend_always{};
  co_return 1;
}
NOINLINE static Task stalled_root(bool first, bool second) { co_return co_await join(stalls(first), stalls(second)); }

int main() {
  for (long sleeper = 0; sleeper <= 6; ++sleeper) {
    Task task = root(opaque(3L), opaque(sleeper));
    task.h.resume();
    CHECK(task.h.done() == (sleeper == 6));
    if (sleeper < 6) scrub_stack(), sleepers[0].resume();
    CHECK(task.h.done() && task.await_resume() == 270);
  }
  for (int stops = 0; stops < 4; ++stops) {
    Task task = stalled_root(opaque(stops) & 1, opaque(stops) & 2);
    task.h.resume();
    CHECK(task.h.done() == (stops == 0));
  }
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
