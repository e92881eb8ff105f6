// The destructor of a child's promise destroys the parent, in whose frame the child may be embedded. Nothing may be
// read from the child's frame, or written to it, after that.
// flags:
// flags: -DALSO_ALLOCATED
#include "coroutines.hpp"
#include <utility>

static std::coroutine_handle<> sleeper, orphaned;

struct [[clang::coro_await_elidable]] Child {
  struct promise_type {
    std::coroutine_handle<> parent;
    ~promise_type() { if (orphaned) std::exchange(orphaned, nullptr).destroy(); }
    Child get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  bool await_ready() noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> parent) noexcept { orphaned = parent; return h; }
  void await_resume() noexcept {}
};

struct [[clang::coro_await_elidable]] Parent {
  struct promise_type : Guarded {
    Parent get_return_object() noexcept { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
};

struct Sleep : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) noexcept { sleeper = self; }
};

static Child child() { co_await Sleep{}; }
NOINLINE static Parent parent() { co_await child(); }

int main() {
  parent();
  opaque(&sleeper)->destroy();
  parent();
  opaque(&sleeper)->resume();
#ifdef ALSO_ALLOCATED
  opaque(child().h).destroy();
#endif
  CHECK(live_frames == 0);
  std::puts("ok");
}
