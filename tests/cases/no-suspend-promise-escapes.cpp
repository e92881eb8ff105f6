// A coroutine that never suspends needs no heap, but its promise still needs a place.
#include "coroutines.hpp"

static long seen;
struct Instant {
  struct promise_type {
    promise_type() = default;
    long value = 5;
    ~promise_type() { seen = opaque(this)->value; }
    Instant get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(long added) { opaque(this)->value += added; }
    void unhandled_exception() { std::abort(); }
  };
};

NOINLINE Instant add(long amount) { co_return amount; }

int main() {
  add(opaque(37L));
  CHECK(seen == 42);
  std::puts("ok");
}
