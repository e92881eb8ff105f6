// What is live where a child takes its detour comes through: values of each size, one too large for a slot, and a local
// whose address is known. The parent keeps the child past a later suspend, so any unknown call needs the detour.
// detoured: scalars in parent
// detoured: two_cuts in parent
// detoured: wide in parent
// detoured: addressed in parent
#include "owners.hpp"
#include "room.hpp"

static long calls;
static void count(long* cell) noexcept { ++calls; if (cell) *cell += 100; }
void (*unknown)(long*) noexcept = count;
long inputs[4] = {1, 2, 3, 4};

// Each reads `inputs` before its unknown call, which might change them, and so cannot read them again.
static Task scalars(long n) {
  bool flag = inputs[0] & n;
  signed char small = -inputs[1];
  double real = inputs[2] * 0.5;
  long double longer = inputs[3] * 0.25L;
  if (n % 3 == 0) unknown(nullptr);
  co_return flag + small * n + long(real * 4) + long(longer * 10);
}
static Task two_cuts(long n) {
  long sum = inputs[0];
  for (long i = 0; i < n; ++i) {
    sum = sum * 2 + inputs[1];
    if (sum == 22) unknown(nullptr);
  }
  long last = inputs[3];
  if (n == 1) unknown(nullptr), ++last;
  co_return sum + last;
}
static Task wide(long n) {
  if (n == 0) co_return 0;
  typedef long Vector __attribute__((vector_size(sizeof inputs)));
  Vector all;
  __builtin_memcpy(&all, inputs, sizeof all);
  if (n % 2) unknown(nullptr);
  co_return (all * n)[n % 4];
}
static Task addressed(long n) {
  if (n == 0) co_return 0;
  long cell = inputs[1] * n, cells[2] = {n, inputs[2]};
  if (n % 2) unknown(&cell), unknown(&cells[n / 2 % 2]);
  co_return cell + cells[0] * 2 + cells[1];
}

template <Task child(long)> NOINLINE static Task parent(long turns) {
  long sum = 0;
  for (long n = 0; n < turns; ++n) {
    Task kept = child(n);
    sum = sum * 2 + co_await kept;
    co_await std::suspend_always{};
  }
  co_return sum;
}

template <Task child(long)> static void check(long expected_calls) {
  long expected = 0;
  for (long n = 0; n < 5; ++n) expected = expected * 2 + opaque(child)(n).run();
  calls = 0;
  Task task = parent<child>(opaque(5L));
  while (!task.h.done()) scrub_stack(), task.h.resume();
  CHECK(task.await_resume() == expected && calls == expected_calls);
}

int main() {
  check<scalars>(2);
  check<two_cuts>(3);
  check<wide>(2);
  check<addressed>(4);
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
