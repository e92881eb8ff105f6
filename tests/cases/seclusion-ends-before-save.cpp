// A dispatcher passes control to one of two tasks. The first has a detour, in which the parent is destroyed. The frame
// of the second, which the parent has kept in values, must not be written after that.
#include "room.hpp"

static std::coroutine_handle<> root;
struct Cancel : std::suspend_always {
  void await_suspend(std::coroutine_handle<>) noexcept { root.destroy(); }
};
struct Go : std::suspend_always {
  std::coroutine_handle<> next;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return next; }
};
using Handle = std::coroutine_handle<>;

Task first(long n) {
  if (n == 6) co_await Cancel{};
  co_return 1;
}
static Task second(long n) {
  for (;;) {
    opaque(n);
    co_await std::suspend_always{};
  }
}
static Task choose(long n, Handle a, Handle b) {
  co_await Go{{}, n < 100 ? a : b};
  co_return 0;
}
struct With : std::suspend_always {
  Handle a, b, c;
  Handle await_suspend(Handle p) noexcept {
    std::coroutine_handle<Task::promise_type>::from_address(a.address()).promise().parent = p;
    std::coroutine_handle<Task::promise_type>::from_address(b.address()).promise().parent = p;
    return c;
  }
};
static long sum;
static BasicJob<std::suspend_always, std::suspend_always, Guarded> parent(long n) {
  for (long i = 0; i < n; ++i) {
    Task a = first(6), b = second(i), c = choose(i, a.h, b.h);
    if (i >= 6) co_await With{{}, a.h, b.h, c.h};
    ++sum;
  }
}
int main() {
  root = opaque(parent)(opaque(9)).h;
  root.resume();
  CHECK(sum == 6 && live_frames == 0);
  std::puts("ok");
}
