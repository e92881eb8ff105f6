// Two addresses have one order, however often it is asked for and wherever the answer is kept.
#include <functional>

#include "coroutines.hpp"

static long total;
NOINLINE static void fill(long* cell) { *cell = total; }
NOINLINE static void add(const long* cell) { total += *cell + 1; }
static bool is_before(const long& first, const long& second) { return std::less<const long*>{}(&first, &second); }

// Using the locals in another order after the suspend would give them other places on the stack.
static bool before, after;
template <bool AsksAgain> NOINLINE static Job two_locals() {
  long left, right;
  const bool kept = is_before(left, right);
  fill(&left), fill(&right), add(&left), add(&right);
  before = kept;
  co_await std::suspend_always{};
  right = 1, left = 2;
  add(&right), add(&left);
  after = AsksAgain ? !is_before(right, left) : kept;
}

NOINLINE static Job with_outer(const long& outer) {
  long own = 1;
  add(&own);
  before = is_before(own, outer);
  co_await std::suspend_always{};
  own = 2;
  add(&own);
  after = !is_before(outer, own);
}

static void finish(Job job) {
  resume_deeper(job.h);
  job.h.destroy();
  CHECK(*opaque(&before) == *opaque(&after));
}

int main() {
  finish(two_locals<false>());
  finish(two_locals<true>());
  finish(with_outer(total));
  std::puts("ok");
}
