// The result of get_return_object lives on the first call's stack when it has to be converted.
// It must be destroyed there, once, after the conversion, however the coroutine goes on.
// flags:
// flags: -DHIDES_DESTROY
#include <initializer_list>

#include "coroutines.hpp"

static int alive;
static std::coroutine_handle<> latest;

struct Proxy {
  Proxy* self = this;
  Proxy() { ++alive; }
  Proxy(const Proxy&) = delete;
  NOINLINE ~Proxy() {
    CHECK(self == this);
    --alive;
  }
};

template <class Pause> struct Result {
  NOINLINE Result(Proxy&& proxy) { CHECK(alive == 1 && proxy.self == &proxy); }
  struct promise_type {
    Proxy get_return_object() {
      latest = std::coroutine_handle<promise_type>::from_promise(*this);
      return {};
    }
    Pause initial_suspend() noexcept { return {}; }
    Pause final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
};

struct Abandon : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) noexcept {
#ifdef HIDES_DESTROY
    self = self.from_address(opaque(self.address()));
#endif
    self.destroy();
  }
};

NOINLINE Result<std::suspend_always> lazy(bool fail) {
  if (fail) throw 1;
  co_return;
}
NOINLINE Result<std::suspend_never> eager(bool abandon) {
  if (abandon) co_await Abandon{};
}

int main() {
  for (bool unusual : {false, true}) {
    lazy(unusual);
    CHECK(alive == 0);
    try { latest.resume(); } catch (int) {}
    CHECK(latest.done());
    latest.destroy();
    CHECK(alive == 0);

    eager(unusual);
    CHECK(alive == 0);
  }
  std::puts("ok");
}
