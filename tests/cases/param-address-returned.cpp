// A return object that points to the copy of a parameter points into the frame, also when it is returned in registers.
#include "coroutines.hpp"

struct Counter {
  struct promise_type {
    long& count;
    promise_type(long& start) : count(start) {}
    Counter get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this), &count}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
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
  CHECK(*opaque(counter.count) == 42);
  counter.h.destroy();
  std::puts("ok");
}
