// A coroutine destroys itself in memory that is never taken back, and its owner destroys it again.
// That is undefined, but Boost.Cobalt does it, so the frame must stay where its allocator put it.
// allocated: step in main: destroyed twice
#include "check.hpp"

alignas(16) static char arena[256];
static int frames;

struct Fork {
  struct promise_type {
    static void* operator new(std::size_t) { ++frames; return arena; }
    static void operator delete(void*) noexcept {}
    struct Final : std::suspend_always {
      void await_suspend(std::coroutine_handle<> self) noexcept { self.destroy(); }
    };
    Fork get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept {}
  };
  std::coroutine_handle<> h;
  ~Fork() { h.destroy(); }
};

static Fork step(bool waits) { if (waits) co_await std::suspend_always{}; }

int main() {
  CHECK(step(opaque(false)).h.done());
  CHECK(frames == 1);
  std::puts("ok");
}
