// A loop in a coroutine that stock clang has optimised calls a deferred one, and then lets an exception out.
#include "coroutines.hpp"

using Detached = BasicJob<std::suspend_never, std::suspend_never>;
Detached fire(std::coroutine_handle<>* waiting);

#ifdef CALLEE
struct Wait : std::suspend_always {
  std::coroutine_handle<>* waiting;
  void await_suspend(std::coroutine_handle<> h) noexcept { *waiting = h; }
};
Detached fire(std::coroutine_handle<>* waiting) { if (waiting) co_await Wait{{}, waiting}; }
#else
#include "poisoning-new.hpp"

NOINLINE static void fail_if(bool fails) { if (fails) throw 7; }

NOINLINE static RethrowingTask loop(long throw_at) {
  for (long i = 0; i < opaque(5); ++i) {
    fire(opaque<std::coroutine_handle<>*>(nullptr));
    fail_if(i == throw_at);
  }
  co_return;
}

int main() {
  try {
    loop(opaque(2)).h.resume();
  } catch (int) {
    CHECK(live_blocks() == 0);
    std::puts("ok");
  }
}
#endif
