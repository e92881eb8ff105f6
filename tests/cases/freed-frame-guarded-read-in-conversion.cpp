// A conversion of the return object that reads a parameter only while the coroutine is alive touches no freed frame.
#include "coroutines.hpp"

static bool finished;
struct Progress {
  struct Proxy {
    const std::uint8_t* left;
    operator Progress() noexcept { return {finished ? std::uint8_t{0} : *left}; }
  };
  struct promise_type : Guarded {
    std::uint8_t* left;
    promise_type(std::uint8_t& steps) : left(&steps) {}
    Proxy get_return_object() noexcept { return {left}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept { finished = true; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::uint8_t left;
};

struct Inline : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { opaque(&h)->resume(); }
};

NOINLINE static Progress job(std::uint8_t steps) {
  while (steps-- > 0) co_await Inline{};
}

int main() {
  CHECK(job(opaque(3)).left == 0 && live_frames == 0);
  std::puts("ok");
}
