// Destroying a frame that an exception has left does not destroy the object that its ramp has returned, be that in
// memory or in a register. The parts share the function's static variable and local type.
// flags:
// flags: -g
#include "coroutines.hpp"

static int results, promises;

template <class Result> struct Promise {
  ~Promise() { ++promises; }
  Result get_return_object() { return Result(std::coroutine_handle<Promise>::from_promise(*this)); }
  std::suspend_always initial_suspend() { return {}; }
  std::suspend_always final_suspend() noexcept { return {}; }
  void return_void() {}
  void unhandled_exception() { throw; }
};

struct InMemory {
  using promise_type = Promise<InMemory>;
  std::coroutine_handle<> h;
  explicit InMemory(std::coroutine_handle<> h) : h(h) {}
  ~InMemory() noexcept(false) { if (opaque(++results) < 0) throw 0; }
};

struct [[clang::trivial_abi]] InRegister {
  using promise_type = Promise<InRegister>;
  std::coroutine_handle<> h;
  explicit InRegister(std::coroutine_handle<> h) : h(h) {}
  ~InRegister() { ++results; }
};

template <class Result> NOINLINE static Result fail() {
  static int runs;
  struct Code { int value; } code{++runs};
  co_await std::suspend_always{};
  throw opaque(&code)->value;
}

template <class Result> static void check() {
  results = promises = 0;
  {
    Result result = fail<Result>();
    result.h.resume();
    int thrown = 0;
    try { result.h.resume(); } catch (int code) { thrown = code; }
    CHECK(thrown == 1 && result.h.done());
    result.h.destroy();
    CHECK(promises == 1 && results == 0);
  }
  CHECK(results == 1);
}

int main() {
  check<InMemory>();
  check<InRegister>();
  std::puts("ok");
}
