// A frame that leaves its creator, by whatever route, must not live in the creator's stack or frame.
// allocated: count_from in Holder::start: an object that outlives the caller
// allocated: count_from in returned: its handle is returned
// allocated: count_from in moved_to_a_coroutine: another coroutine takes it over
// allocated: count_from in moved_through_a_coroutine: an object that outlives the caller
// elided: hand_over in moved_through_a_coroutine
// allocated: count_from in thrown: an exception can leave
// allocated: detached in fire_and_forget
#include "owners.hpp"

struct Holder {
  Generator g = no_generator();
  NOINLINE void start() { Generator local = count_from(1); pull(local); assign(g, std::move(local)); }
  Task start_async() { Generator local = count_from(1); pull(local); assign(g, std::move(local)); co_return 0; }
};

NOINLINE static Generator returned(bool first) {
  Generator a = count_from(10), b = count_from(20);
  pull(a), pull(b);
  return std::move(first ? a : b);
}

static Generator negated(Generator inner) { while (inner.next()) co_yield -inner.value(); }
NOINLINE static Generator moved_to_a_coroutine() { return negated(negated(negated(count_from(5)))); }

// This one's own frame does end with the call, but it passes its parameter on.
static Task hand_over(Generator g, Holder& to) { assign(to.g, std::move(g)); co_return 0; }
NOINLINE static void moved_through_a_coroutine(Holder& to) { hand_over(count_from(6), to).run(); }

NOINLINE static void thrown(bool fail) { Generator g = count_from(7); if (fail) throw std::move(g); }

// The child frees itself, but only sometimes before its creator returns.
using Detached = BasicJob<std::suspend_never, std::suspend_never>;
static long finished;
static Detached detached(long n, bool wait) { if (wait) co_await Park{}; finished = n; }
NOINLINE static void fire_and_forget(bool wait) { detached(8 + wait, wait); }
static Task fire_and_forget_async(bool wait) { detached(18 + wait, wait); co_return 0; }

int main() {
  Holder holder;
  holder.start();
  CHECK(pull_last(holder.g) == 2);
  opaque(&holder)->start_async().run();
  CHECK(pull_last(holder.g) == 2);
  moved_through_a_coroutine(holder);
  CHECK(pull_last(holder.g) == 6);
  Generator chain = moved_to_a_coroutine();
  CHECK(pull_last(chain) == -5);
  try {
    thrown(opaque(true));
    CHECK(false);
  } catch (Generator& g) {
    CHECK(pull_last(g) == 7);
  }
  for (int i = 0; i < 2; ++i) {
    Generator g = returned(opaque(i));
    CHECK(pull_last(g) == (i ? 11 : 21));
    fire_and_forget(opaque(i));
    scrub_stack();
    if (i) unpark();
    CHECK(finished == 8 + i);
    fire_and_forget_async(opaque(i)).run();
    scrub_stack();
    if (i) unpark();
    CHECK(finished == 18 + i);
  }
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
