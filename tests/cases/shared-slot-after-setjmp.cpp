// What is read only after the second return of setjmp keeps its bytes until the longjmp, be it a local
// or a value.
#include <csetjmp>

#include "coroutines.hpp"

static std::jmp_buf landing;
static long seen;

NOINLINE static void fill_and_jump(long* row) {
  for (int i = 0; i < 8; ++i) opaque(row)[i] = -1;
  if (opaque(true)) std::longjmp(landing, 1);
}

NOINLINE static Job local(long n) {
  long table[8];
  for (int i = 0; i < 8; ++i) table[i] = n + i;
  co_await std::suspend_always{};
  if (setjmp(landing)) { seen = table[opaque(3)]; co_return; }
  long row[8];
  fill_and_jump(row);
  co_await std::suspend_always{};
  seen = row[opaque(3)];
}

NOINLINE static Job value(long n) {
  co_await std::suspend_always{};
  if (setjmp(landing)) { co_await std::suspend_always{}; seen = n; co_return; }
  long row[8];
  fill_and_jump(row);
  co_await std::suspend_always{};
  seen = row[opaque(3)];
}

static long run(Job job) {
  while (!job.h.done()) job.h.resume();
  job.h.destroy();
  return seen;
}

int main() {
  CHECK(run(local(opaque(39))) == 42);
  CHECK(run(value(opaque(7))) == 7);
  std::puts("ok");
}
