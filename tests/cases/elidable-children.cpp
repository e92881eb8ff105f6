// Children of a [[clang::coro_await_elidable]] type need no allocation of their own, and are
// destroyed once, also when the parent is destroyed while one of them is suspended.
// elided: child in parent
// flags: -DELIDABLE
#include "coroutines.hpp"
#include "counting-new.hpp"

static int alive;
struct Counted {
  Counted() { ++alive; }
  ~Counted() { --alive; }
};

static std::coroutine_handle<> parked;
struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
};

static Task child(long value) {
  Counted local;
  co_await Park{};
  co_return value;
}

NOINLINE Task parent(long value) { co_return co_await child(value) + 1; }

int main() {
  {
    Task finished = parent(opaque(41L));
    finished.h.resume();
    parked.resume();
    CHECK(finished.h.done() && finished.await_resume() == 42);
    CHECK(alive == 0);

    Task abandoned = parent(opaque(1L));
    abandoned.h.resume();
    CHECK(alive == 1);
  }
  CHECK(alive == 0);
  at_most("allocations", allocations, 2);
  std::puts("ok");
}
