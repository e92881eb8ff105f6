// Every frame here dies before its creator, but one call site has two or more alive at once.
// allocated: count_from in previous_and_current: the call may run again
// allocated: hold in replaced_in_a_loop: the call may run again
// allocated: plus in wrapped_in_a_loop: the call may run again
// allocated: fetch in prefetching: the call may run again
#include "owners.hpp"

NOINLINE static long previous_and_current(int turns) {
  long digits = 0;
  Generator previous = no_generator();
  for (int i = 1; i <= turns; ++i) {
    Generator current = count_from(i);
    if (previous.h) digits = digits * 10 + pull(previous);
    assign(previous, std::move(current));
  }
  return digits;
}

// The new frame is made before the old one is destroyed, and the old one is never resumed again.
static long destroyed;
struct Digit {
  long n;
  ~Digit() { destroyed = destroyed * 10 + n; }
};
static Job hold(long n) { Digit digit{n}; co_await std::suspend_always{}; }
NOINLINE static void replaced_in_a_loop(int turns) {
  std::coroutine_handle<> old;
  for (int i = 1; i <= turns; ++i) {
    std::coroutine_handle<> fresh = hold(i).h;
    if (old) old.destroy();
    old = fresh;
  }
  if (old) old.destroy();
}

static Generator plus(Generator inner, long n) { while (inner.next()) co_yield inner.value() * 10 + n; }
NOINLINE static long wrapped_in_a_loop(int turns) {
  Generator g = count_from(9);
  for (int i = 1; i <= turns; ++i) assign(g, plus(std::move(g), i));
  return pull(g);
}

NOINLINE static long first_one_kept(int turns) {
  Generator first = no_generator();
  for (int i = 1; i <= turns; ++i) {
    Generator g = count_from(10 * i);
    pull(g);
    if (i == 1) std::swap(first.h, g.h);
  }
  return pull(first);
}

static Task fetch(long n) { co_await Park{}; co_return n; }
static Task prefetching(int turns) {
  long digits = 0;
  Task ahead(nullptr);
  for (int i = 1; i <= turns; ++i) {
    Task next = fetch(i);
    if (ahead.h) digits = digits * 10 + co_await ahead;
    std::swap(ahead.h, next.h);
  }
  co_return digits;
}

int main() {
  CHECK(previous_and_current(opaque(5)) == 1234);
  replaced_in_a_loop(opaque(4));
  CHECK(destroyed == 1234);
  CHECK(wrapped_in_a_loop(opaque(3)) == 9123);
  CHECK(first_one_kept(opaque(3)) == 11);
  {
    Task t = prefetching(opaque(5));
    for (t.h.resume(); parked;) unpark();
    CHECK(t.h.done() && t.await_resume() == 1234);
  }
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
