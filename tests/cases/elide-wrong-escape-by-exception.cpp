// A frame whose handle was published must outlive the creating function when that function
// is left by an exception before it reaches its own destroy().
// allocated: worker in attempt: an exception can leave
#include "coroutines.hpp"

static std::coroutine_handle<> pending;
static long out;
static Job worker(long v) { co_await std::suspend_always{}; out = v; }
NOINLINE void may_throw() { if (opaque(1)) throw 1; }

NOINLINE void attempt(long v) {
  auto h = worker(v).h;
  pending = h;
  may_throw();
  pending = {};
  h.destroy();
}

int main() {
  try { attempt(opaque(77L)); } catch (int) {}
  scrub_stack();
  pending.resume();
  pending.destroy();
  CHECK(out == 77);
  std::puts("ok");
}
