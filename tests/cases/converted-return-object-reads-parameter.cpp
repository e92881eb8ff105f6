// A conversion of the return object that reads a parameter's copy sees what the body has written to it by then.
#include <string>

#include "coroutines.hpp"

// What the coroutine has appended to its first parameter by the time that the first call returns.
struct Transcript {
  struct Proxy {
    std::coroutine_handle<> h;
    const std::string* log;
    operator Transcript() noexcept { return {h, opaque(true) ? log->size() : 0}; }
  };
  struct promise_type {
    std::string* log;
    promise_type(std::string& given) : log(&given) {}
    Proxy get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this), log}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<> h;
  std::size_t length;
};

struct Inline : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { opaque(&h)->resume(); }
};

NOINLINE static Transcript job(std::string log) {
  co_await Inline{};
  log += "cd";
  co_await std::suspend_always{};
}

int main() {
  Transcript transcript = job("ab");
  CHECK(transcript.length == 4);
  transcript.h.destroy();
  std::puts("ok");
}
