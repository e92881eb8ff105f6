// The body of a named child, or of an asynchronous generator, finds its suspended parent in a global
// and resumes it. The parent's state must be in its frame by then, and be read from there afterwards.
// not fused: child in parent: not yet suspended
// fused: child in brief_parent
// detoured: numbers in consumer
#include "async-generator.hpp"
#include "owners.hpp"
#include "trace.hpp"

static std::coroutine_handle<> root;
NOINLINE static void wake_root() noexcept { root.resume(); }

static Task child(bool hidden) {
  note('c');
  hidden ? wake_root() : root.resume();
  note('d');
  co_return 5;
}
static Task parent(long n, bool hidden) {
  Task named = child(hidden);
  n = opaque(n * 3);
  CHECK(co_await named == 0);
  CHECK(!named.h.done());
  note('1');
  n = opaque(n + 1);
  co_await std::suspend_always{};
  note('2');
  CHECK(named.h.done());
  co_return n * 10 + named.await_resume();
}

// To resume this one would destroy the running child, so it is taken not to happen.
static Task brief_parent() { co_return co_await child(opaque(true)); }

static AsyncGenerator numbers() {
  co_yield 1;
  note('g');
  wake_root();
  note('h');
  co_yield 2;
  co_yield 3;
}
static Task consumer() {
  AsyncGenerator source = numbers();
  long digits = 0;
  for (long n; (n = co_await source.next()) >= 0;) {
    note('0' + n);
    digits = digits * 10 + n;
    // Woken early, it sees the old value again, and waits for the yield that is still to come.
    if (digits == 11) { co_await std::suspend_always{}; note('w'); }
  }
  co_return digits;
}

static long run_as_root(Task task) { root = task.h; return task.run(); }

int main() {
  for (int hidden = 0; hidden < 2; ++hidden) {
    CHECK(run_as_root(parent(opaque(2), opaque(hidden))) == 75);
    CHECK(traced("c1d2"));
  }
  CHECK(run_as_root(consumer()) == 113);
  CHECK(traced("1g1hw3"));
  root = std::noop_coroutine();
  CHECK(opaque(brief_parent)().run() == 5 && traced("cd"));
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
