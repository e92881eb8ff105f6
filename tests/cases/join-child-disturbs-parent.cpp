// While a join starts its wrappers, the parent is suspended. One may resume it early through the counter's waiter,
// or end by an exception. The parent goes on from the right suspend.
// elided: wrap in root
#include "join.hpp"
#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

struct Quiet : std::suspend_never { long await_resume() noexcept { return note('q'), 1; } };
struct Throw : std::suspend_never { long await_resume() { note('t'); throw 1; } };
// It stays suspended, so the count never comes to zero.
struct WakeEarly : std::suspend_always {
  void await_suspend(std::coroutine_handle<Branch::promise_type> h) noexcept {
    note('<'), h.promise().latch->waiter.resume(), note('>');
  }
  long await_resume() noexcept { return 1; }
};

template <class First> NOINLINE static Task root() {
  Join both = join(First{}, Quiet{});
  note('2' + co_await both);
  co_await std::suspend_always{};
  note('.');
  co_return 0;
}

template <class First> static void check(const char* expected) {
  Task task = root<First>();
  task.h.resume();
  CHECK(traced(expected) && !task.h.done());
  task.h.resume();
  CHECK(traced(".") && task.h.done());
}

int main() {
  check<Quiet>("qq4");
  check<Throw>("tq2");
  check<WakeEarly>("<2>q");
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
