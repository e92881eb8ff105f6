// An argument that the callee destroys is gone after the call, also if the caller could have left before the call.
// So a later longjmp skips no destructor.
// allocated: waits in attempt: leave the caller
#include <csetjmp>

#include "owners.hpp"

static std::jmp_buf recovery;
NOINLINE static void jump() noexcept { if (opaque(true)) std::longjmp(recovery, 1); }

static long result;
static Task waits(long n) { co_await Park{}; co_return result = n; }
static auto release(Task task) noexcept { return std::exchange(task.h, {}); }

struct [[clang::trivial_abi]] Bundle {
  std::coroutine_handle<> h;
  long more[3];
  ~Bundle() { if (h) h.destroy(); }
};
NOINLINE static Bundle make() { return {}; }
NOINLINE static long may_throw() { if (opaque(false)) throw 1; return 0; }
NOINLINE static void consume(Bundle, long) {}

NOINLINE static void attempt(long n) {
  consume(make(), ({ long got = may_throw(); if (got) return; got; }));
  auto handle = release(waits(n));
  handle.resume();
  jump();
  Task owner(handle);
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
