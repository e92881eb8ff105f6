// Symmetric transfer uses bounded stack also between two continuations that LLVM could merge.
// flags: -Xclang -fmerge-functions -fno-optimize-sibling-calls
#include "coroutines.hpp"

struct Go : std::suspend_always {
  std::coroutine_handle<>* to;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return *to; }
};

long left = 3'000'000;
NOINLINE LazyJob ping(std::coroutine_handle<>* to) { while (--left > 0) co_await Go{{}, to}; }
NOINLINE LazyJob pong(std::coroutine_handle<>* to) { while (--left > 0) co_await Go{{}, to}; }

int main() {
  static std::coroutine_handle<> players[2] = {ping(players + 1).h, pong(players).h};
  players[0].resume();
  CHECK(left == 0);
  std::puts("ok");
}
