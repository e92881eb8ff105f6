// The no-op coroutine can be resumed, destroyed and transferred to any number of times, and is
// never done.
#include "coroutines.hpp"

struct TransferTo : std::suspend_always {
  std::coroutine_handle<> next;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return next; }
};

static int steps;
NOINLINE Job body(std::coroutine_handle<> next) {
  ++steps;
  co_await TransferTo{{}, next};
  ++steps;
}

static void check(std::coroutine_handle<> noop) {
  for (int i = 0; i < 2; ++i) {
    noop.resume();
    noop.destroy();
    CHECK(noop && !noop.done());
  }
  steps = 0;
  Job j = body(noop);
  CHECK(steps == 1);
  j.h.resume();
  CHECK(steps == 2 && j.h.done());
  j.h.destroy();
}

int main() {
  check(std::noop_coroutine());
  // libstdc++ has a no-op frame of its own; the builtin is what reaches llvm.coro.noop.
  check(std::coroutine_handle<>::from_address(__builtin_coro_noop()));
  check(std::coroutine_handle<>::from_address(opaque(__builtin_coro_noop())));
  std::puts("ok");
}
