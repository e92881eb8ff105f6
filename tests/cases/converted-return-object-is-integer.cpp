// A conversion of the return object sees what the body has written to a parameter, also if the return object
// is that parameter's address as an integer.
#include "coroutines.hpp"

struct Tally { long counts[4]; };

struct Count {
  struct promise_type {
    Tally* tally;
    promise_type(Tally& given) : tally(&given) {}
    std::uintptr_t get_return_object() noexcept { return reinterpret_cast<std::uintptr_t>(tally); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  long value;
  Count(std::uintptr_t token) : value(reinterpret_cast<Tally*>(token)->counts[0]) {}
};

static std::coroutine_handle<> started;
struct Inline : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { started = h, opaque(&h)->resume(); }
};

NOINLINE static Count job(Tally tally) {
  co_await Inline{};
  tally.counts[0] += 2;
  co_await std::suspend_always{};
}

int main() {
  CHECK(job({{opaque(2)}}).value == 4);
  started.destroy();
  std::puts("ok");
}
