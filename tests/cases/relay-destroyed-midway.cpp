// A pipeline that is dropped midway destroys each stage once, from the outside in: when its
// consumer stops early, and when that is destroyed while the source or a middle stage waits.
// elided: numbers in take_three
// elided: passed in take_three
// flags:
// flags: -DRETHROWS
// fused: numbers in take_three
// fused: passed in take_three
#define BOUNDS_FOR_LINUX
#include "room.hpp"
#include "stream.hpp"
#include "trace.hpp"

static Stream numbers(long wait_at) {
  NoteAtExit exit{'n'};
  for (long i = 0;; ++i) {
    if (i == wait_at) co_await Park{};
    co_yield i;
  }
}
static Stream passed(Stream in, char name, long wait_at) {
  NoteAtExit exit{name};
  while (co_await in.next()) {
    if (in.value() == wait_at) co_await Park{};
    co_yield in.value();
  }
}
NOINLINE static Task take_three(long source_waits_at, long middle_waits_at) {
  NoteAtExit exit{'t'};
  Stream in = passed(passed(numbers(source_waits_at), 'a', middle_waits_at), 'b', -1);
  for (int i = 0; i < 3 && co_await in.next(); ++i) note('0' + in.value());
  co_return 0;
}

static void run(long source_waits_at, long middle_waits_at, const char* expected) {
  {
    Task task = take_three(opaque(source_waits_at), opaque(middle_waits_at));
    task.h.resume();
    at_most("blocks", live_blocks(), 1);
    scrub_stack();
  }
  CHECK(traced(expected) && live_blocks() == 0);
}

int main() {
  run(-1, -1, "012bant");
  run(0, -1, "bant");
  run(2, -1, "01bant");
  run(-1, 1, "0bant");
  std::puts("ok");
}
