// The type promises that a child ends with its co_await, but the awaiter keeps it alive.
// verify says: in 'parent(long)': the coroutine 'child(long)' is still alive where its frame is given up
#define ELIDABLE
#include "coroutines.hpp"

std::coroutine_handle<> kept;
struct AWAIT_ELIDABLE Kept : Task {
  struct promise_type : Task::promise_type {
    Kept get_return_object() noexcept { return {Task::promise_type::get_return_object()}; }
    std::suspend_always final_suspend() noexcept { return {}; }
  };
  bool await_ready() noexcept { return kept = h, h = nullptr, true; }
  long await_resume() noexcept { return 1; }
};

static Kept child(long n) { co_return n; }

NOINLINE static Task parent(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i)
    sum += co_await child(i);  // stops here
  co_return sum;
}

int main() { std::printf("%ld\n", parent(opaque(2L)).run()); }
