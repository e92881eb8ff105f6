// An awaited child whose frame is embedded in its parent must not pass that storage
// to operator delete when it flows off its end.
// since 20: elided: child in parent
#include "check.hpp"

static void* blocks[8];
NOINLINE void* operator new(std::size_t n) {
  for (void*& b : blocks) if (!b) return b = std::malloc(n);
  std::abort();
}
NOINLINE void operator delete(void* p) noexcept {
  bool came_from_new = false;
  for (void*& b : blocks) if (b == p) { b = nullptr; came_from_new = true; }
  CHECK(came_from_new);
  std::free(p);
}
NOINLINE void operator delete(void* p, std::size_t) noexcept { operator delete(p); }

static std::coroutine_handle<> parked, waiter;
struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
};
struct [[clang::coro_await_elidable]] Eager : std::suspend_always {
  struct promise_type {
    Eager get_return_object() noexcept { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  void await_suspend(std::coroutine_handle<> h) noexcept { waiter = h; }
};

static int trail;
Eager child() { co_await Park{}; trail = trail * 10 + 1; }
Eager parent() { co_await child(); trail = trail * 10 + 2; }

int main() {
  parent();
  parked.resume();
  waiter.resume();
  CHECK(trail == 12);
  for (void* b : blocks) CHECK(!b);
  std::puts("ok");
}
