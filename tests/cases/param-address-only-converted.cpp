// The copy of a parameter is shared with the caller, also when only a converted return object carries its address.
#include <utility>

#include "coroutines.hpp"

struct Parts { std::coroutine_handle<> h; long* count; };

struct Counter {
  struct promise_type {
    long* count;
    promise_type(long& start) : count(&start) {}
    Parts get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this), std::exchange(count, nullptr)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  Counter(Parts parts) : h(parts.h), count(parts.count) {}
  ~Counter() { h.destroy(); }
  std::coroutine_handle<> h;
  long* count;
};

NOINLINE static Counter job(long count) {
  for (;;) {
    ++count;
    co_await std::suspend_always{};
  }
}

int main() {
  Counter counter = job(opaque(40));
  counter.h.resume(), counter.h.resume();
  scrub_stack();
  CHECK(*opaque(counter.count) == 42);
  std::puts("ok");
}
