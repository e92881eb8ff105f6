// When owners exchange handles, each frame lives as long as its last owner and is freed once.
// allocated: count_from in with_the_caller: an object that outlives the caller
// allocated: count_from in with_an_outer_scope: its owner may hold another handle
// allocated: count_from in at_a_variable_index: its handle is returned
// elided: count_from in with_an_outer_scope
// elided: exchange_with in with_a_child
// allocated: constant in with_a_child: could replace the handle
// elided: doubled in between_siblings
#include "owners.hpp"

NOINLINE static void with_the_caller(Generator& outer, bool swap) {
  Generator inner = count_from(10);
  pull(inner);
  if (swap) std::swap(inner.h, outer.h);
}

// The second scope may take the bytes of the first only if the first frame died with it.
NOINLINE static long with_an_outer_scope(bool swap) {
  Generator outer = count_from(1);
  { Generator first = count_from(20); if (swap) std::swap(first.h, outer.h); }
  { Generator second = count_from(300); CHECK(pull(second) == 300); }
  return pull(outer);
}

NOINLINE static Generator at_a_variable_index(int i) {
  Generator all[3] = {count_from(0), count_from(10), count_from(20)};
  Generator result = count_from(30);
  std::swap(all[i].h, result.h);
  return result;
}

static Task constant(long n) { co_await Park{}; co_return n; }
static Task doubled(long n) { co_return 2 * n; }
static Task exchange_with(Task& theirs) {
  Task mine = constant(7);
  std::swap(mine.h, theirs.h);
  co_return co_await mine;
}
static Task with_a_child() {
  Task mine = doubled(50);
  long first = co_await exchange_with(mine);
  long second = co_await doubled(1000);
  co_return first + second + co_await mine;
}

// The same await reaches either of two different coroutines.
static Task between_siblings(int swaps) {
  Task a = doubled(1), b = [](long n) -> Task { co_return n + 1; }(4);
  while (swaps--) std::swap(a.h, b.h);
  long tens = co_await a;
  co_return 10 * tens + co_await b;
}

int main() {
  for (int i = 0; i < 2; ++i) {
    Generator g = count_from(1);
    with_the_caller(g, opaque(i));
    CHECK(pull_last(g) == (i ? 11 : 1));
    CHECK(with_an_outer_scope(opaque(i)) == (i ? 20 : 1));
    Generator chosen = at_a_variable_index(opaque(i + 1));
    CHECK(pull_last(chosen) == 10 * (i + 1));
    CHECK(between_siblings(opaque(i + 2)).run() == (i ? 52 : 25));
  }
  {
    Task t = with_a_child();
    t.h.resume();
    scrub_stack();
    unpark();
    CHECK(t.h.done() && t.await_resume() == 2107);
  }
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
