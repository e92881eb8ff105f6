// Two calls that jump are merged into one. Only one of them had a waiting destructor, and the other is the one that runs.
#include <csetjmp>

#include "owners.hpp"

static std::jmp_buf recovery;
[[noreturn]] NOINLINE static void fail() { if (opaque(false)) throw 1; std::longjmp(recovery, 1); }

static long result;
static Task waits(long n) { co_await Park{}; co_return result = n; }
static auto release(Task task) noexcept { return std::exchange(task.h, {}); }
static Task adopt(std::coroutine_handle<Task::promise_type> h) noexcept { return Task(h); }

static volatile bool early = true, late;
NOINLINE static void attempt(long n) noexcept {
  auto handle = release(waits(n));
  handle.resume();
  if (early) fail();
  Task owner = adopt(handle);
  if (late) fail();
}

int main() {
  if (setjmp(recovery) == 0) { attempt(7); CHECK(false); }
  scrub_stack();
  std::coroutine_handle<> survivor = parked;
  survivor.resume();
  survivor.destroy();
  CHECK(result == 7);
  std::puts("ok");
}
