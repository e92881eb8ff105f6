// A coroutine that has suspended once is left at its final suspend when unhandled_exception throws,
// also if the child that it awaited was fused, so that it never left its first call.
#include "coroutines.hpp"
#include "poisoning-new.hpp"

static std::coroutine_handle<> started;
static int promises;

struct Eager {
  struct promise_type {
    promise_type() { ++promises; }
    ~promise_type() { --promises; }
    Eager get_return_object() { started = std::coroutine_handle<promise_type>::from_promise(*this); return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
};

static Task child(long n) { co_return n + 1; }
static Eager parent(long n) { throw co_await child(n); }

int main() {
  try {
    parent(opaque(1L));
    CHECK(false);
  } catch (long thrown) { CHECK(thrown == 2); }
  CHECK(promises == 1 && started.done());
  started.destroy();
  CHECK(promises == 0 && live_blocks() == 0);
  std::puts("ok");
}
