// A converted result of get_return_object is destroyed once, by the first call, also if its destructor may throw.
// flags:
// flags: -g
#include "coroutines.hpp"

static int alive;
static std::coroutine_handle<> latest;
bool never;

struct Proxy {
  Proxy* self = this;
  Proxy() { ++alive; }
  Proxy(const Proxy&) = delete;
  NOINLINE ~Proxy() noexcept(false) {
    CHECK(self == this);
    --alive;
    if (never) throw 1;
  }
};

struct Result {
  Result(Proxy&&) {}
  struct promise_type {
    ~promise_type() { latest = {}; }
    Proxy get_return_object() { return latest = std::coroutine_handle<promise_type>::from_promise(*this), Proxy{}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

NOINLINE Result lazy() { co_return; }

int main() {
  lazy();
  CHECK(alive == 0);
  scrub_stack();
  latest.destroy();
  CHECK(alive == 0);
  std::puts("ok");
}
