// A running coroutine is not done, also if it is left with no suspend at all: on the stack, on the heap,
// and as the parent of a fused child.
#include <cstring>

#include "coroutines.hpp"

template <class Allocator> using Detached = BasicJob<std::suspend_never, std::suspend_never, Allocator>;

static std::coroutine_handle<> asked;
NOINLINE static bool is_done() { return opaque(&asked)->done(); }

struct Ask : std::suspend_always {
  bool await_suspend(std::coroutine_handle<> h) noexcept { return asked = h, false; }
};

NOINLINE static Detached<GlobalNew> small() { co_await Ask{}; CHECK(!is_done()); }
NOINLINE static Detached<Guarded> large() {
  char scratch[1 << 20];
  opaque(scratch)[0] = 1;
  co_await Ask{};
  CHECK(!is_done() && opaque(scratch)[0] == 1);
}

struct Parent : std::suspend_always {
  bool done;
  bool await_suspend(std::coroutine_handle<Task::promise_type> h) noexcept { return done = h.promise().parent.done(), false; }
  bool await_resume() noexcept { return done; }
};
static long answer = -1;
static Task child() { co_return co_await Parent{}; }
NOINLINE static Detached<GlobalNew> parent() { answer = co_await child(); }

NOINLINE static void zero_stack() {
  char zeros[4096];
  opaque(std::memset(opaque(&zeros[0]), 0, sizeof zeros));
}

int main() {
  zero_stack(), small();
  zero_stack(), large();
  zero_stack(), parent();
  CHECK(answer == 0);
  std::puts("ok");
}
