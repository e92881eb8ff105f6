// A coroutine that has suspended once is left at its final suspend when unhandled_exception throws,
// so fusion must not keep it from leaving its first call. One that starts suspended has left that already.
// not fused: child in eager: only in its first call
// fused: child in lazy
#include "coroutines.hpp"
#include "poisoning-new.hpp"

static std::coroutine_handle<> started;
static int promises;

template <class Initial> struct Rethrowing {
  struct promise_type {
    promise_type() { ++promises; }
    ~promise_type() { --promises; }
    Rethrowing get_return_object() { started = std::coroutine_handle<promise_type>::from_promise(*this); return {}; }
    Initial initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
};

static Task child(long n) { co_return n + 1; }
static Rethrowing<std::suspend_never> eager(long n) { throw co_await child(n); }
static Rethrowing<std::suspend_always> lazy(long n) { throw co_await child(n); }

static void check(void (*run)()) {
  try {
    run();
    CHECK(false);
  } catch (long thrown) { CHECK(thrown == 2); }
  CHECK(promises == 1 && started.done());
  started.destroy();
  CHECK(promises == 0 && live_blocks() == 0);
}

int main() {
  check([] { eager(opaque(1L)); });
  check([] { lazy(opaque(1L)), started.resume(); });
  std::puts("ok");
}
