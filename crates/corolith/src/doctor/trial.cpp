// A coroutine that keeps a value across a suspend. The program exits with 0 if the value arrives.
#include <coroutine>

struct Job {
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Job deliver(int value, int& to) {
  co_await std::suspend_always{};
  to = value;
}

int main() {
  int received = 0;
  deliver(42, received).handle.resume();
  return received != 42;
}
