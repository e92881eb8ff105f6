// A local that stock LLVM keeps in the frame stays there if it is too large for the stack, though its contents
// cross no suspend.
#include <cstring>

#include "coroutines.hpp"

constexpr std::size_t large = 16 << 20;
static long out;

NOINLINE static void lend(char* bytes) noexcept { out += opaque(bytes)[large - 1] = 1; }
#define REWRITE(bytes) (std::memset(bytes, 1, sizeof bytes), bytes[opaque(5)] = 2, out += bytes[opaque(7)])

struct MayBeReady : std::suspend_always {
  bool await_ready() noexcept { return opaque(false); }
};

static Job rewritten() {
  char bytes[large];
  for (int turn = 0; turn < opaque(2); ++turn) {
    REWRITE(bytes);
    co_await std::suspend_always{};
  }
}

static Job dead_but_in_scope() {
  char bytes[large];
  REWRITE(bytes);
  co_await std::suspend_always{};
}

static Job first_used_after_await() {
  char bytes[large];
  co_await MayBeReady{};
  lend(bytes);
}

struct Declines : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) noexcept { return false; }
};

static Job suspend_called_off() {
  {
    char bytes[large];
    lend(bytes);
    co_await Declines{};
    lend(bytes);
  }
  co_await std::suspend_always{};
}

static Job captured_in_each_turn() {
  for (int turn = 0; turn < opaque(2); ++turn) {
    {
      char bytes[large];
      lend(bytes);
    }
    co_await std::suspend_always{};
  }
}

static Job without_scope() {
  if (opaque(false)) goto end;
  char bytes[large];
  REWRITE(bytes);
  co_await std::suspend_always{};
  REWRITE(bytes);
end:;
}

struct Record { long id; char bytes[large]; };
NOINLINE static void fill(Record& record) noexcept { record.id = record.bytes[opaque(3)] = 1; }

static Job one_live_field() {
  Record record;
  fill(record);
  co_await std::suspend_always{};
  out += record.id;
}

static long run(Job (*start)()) {
  out = 0;
  Job job = opaque(start)();
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
  return out;
}

int main() {
  CHECK(run(rewritten) == 2);
  CHECK(run(dead_but_in_scope) == 1);
  CHECK(run(first_used_after_await) == 1);
  CHECK(run(suspend_called_off) == 2);
  CHECK(run(captured_in_each_turn) == 2);
  CHECK(run(without_scope) == 2);
  CHECK(run(one_live_field) == 1);
  std::puts("ok");
}
