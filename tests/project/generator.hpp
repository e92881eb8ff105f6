#pragma once
#include <coroutine>
#include <cstdlib>

class Generator {
public:
  struct promise_type {
    long value = 0;
    Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(long next) { value = next; return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };

  Generator(const Generator&) = delete;
  ~Generator() { handle.destroy(); }
  bool next() { handle.resume(); return !handle.done(); }
  long value() const { return handle.promise().value; }

private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Generator(Handle handle) : handle(handle) {}
  Handle handle;
};
