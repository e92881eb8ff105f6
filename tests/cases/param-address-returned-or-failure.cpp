// A pointer to a parameter's copy that the ramp returns leads into the frame, also if the allocation may fail.
#include <new>

#include "coroutines.hpp"

struct Parts { std::coroutine_handle<> h; long* count; };

struct Counter {
  struct promise_type {
    long* count;
    promise_type(long& start) : count(&start) {}
    static Counter get_return_object_on_allocation_failure() noexcept { return Counter(); }
    Parts get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this), count}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  Counter() noexcept {}
  Counter(Parts parts) noexcept : h(parts.h), count(parts.count) {}
  std::coroutine_handle<> h;
  long* count;  // Set only if there is a handle.
};

NOINLINE static Counter job(long count) {
  for (;;) {
    ++count;
    co_await std::suspend_always{};
  }
}

int main() {
  Counter counter = job(opaque(40));
  CHECK(counter.h);
  counter.h.resume(), counter.h.resume();
  scrub_stack();
  CHECK(*opaque(counter.count) == 42);
  counter.h.destroy();
  std::puts("ok");
}
