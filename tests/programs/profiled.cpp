// Coroutines whose counts are known: see the tests in profiles.rs.
#include "coroutines.hpp"

// Each of 1000 is resumed once at its start, once after the first yield and 100 times in the loop.
NOINLINE Generator stages(long count) {
  if (count < 0) co_return;
  co_yield -1;
  for (long i = 0; i < count; ++i) co_yield i;
}

// It has one resume function for both states, since it might be fused.
Generator evens(long count) {
  for (long i = 0; i < count; i += 2) co_yield i;
}
NOINLINE Generator all_evens(long count) { return evens(count); }

// One in four takes the branch.
NOINLINE Task halves(long n) {
  if (n % 4 == 0) co_return n;
  co_await std::suspend_always{};
  co_return n / 2;
}

static Generator numbers(long count) {
  for (long i = 0; i < count; ++i) co_yield opaque(i);
}

// LLVM does not inline this where a profile finds the call cold.
inline void start(Generator& generator) {
  CHECK(generator.next());
  CHECK(generator.value() == 0);
  CHECK(!generator.h.done());
}

extern "C" NOINLINE long called_once(long count) {
  long sum = 0;
  Generator generator = numbers(count);
  for (start(generator); generator.next();) sum += generator.value();
  return sum;
}

extern "C" NOINLINE long never_called(long count) {
  long sum = 0;
  for (Generator generator = numbers(count); generator.next();) sum += generator.value();
  return sum;
}

int main(int count, char**) {
  for (long round = 0; round < 1000; ++round) {
    long sum = 0;
    for (Generator generator = stages(opaque(100)); generator.next();) sum += generator.value();
    CHECK(sum == 4949);
    for (Generator generator = all_evens(opaque(100)); generator.next();) CHECK(generator.value() % 2 == 0);
    Task task = halves(round);
    while (!task.h.done()) task.h.resume();
  }
  CHECK(called_once(opaque(100'000)) == 4'999'950'000);
  if (count > 1) never_called(count);
  std::puts("ok");
}
