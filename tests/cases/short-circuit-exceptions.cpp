// An exception and an error each end a coroutine that has no frame on the heap, and each local is destroyed once.
// elided: with_throwing_destructor in with_throwing_destructor
#include "counting-new.hpp"
#include "result.hpp"

static int alive;
struct Counted {
  Counted() { ++alive; }
  Counted(Counted&&) { ++alive; }
  ~Counted() { --alive; }
};

// Lets exceptions through to the caller.
struct Rethrowing : Result {
  using Result::Result;
  struct promise_type : Result::promise_type {
    Rethrowing get_return_object() noexcept { return Rethrowing(out); }
    void unhandled_exception() { throw; }
  };
  void await_suspend(std::coroutine_handle<promise_type> self) const { self.promise().out->error = error; self.destroy(); }
};

template <class R> NOINLINE R bottom(int fate) {
  if (fate < 0) throw fate;
  return {1, fate};
}
template <class R> R descend(Counted, int depth, int fate) {
  Counted local;
  if (depth == 0) co_return co_await bottom<R>(fate);
  try {
    Counted guarded;
    co_return 1 + co_await descend<R>({}, depth - 1, fate);
  } catch (int thrown) {
    if (thrown != -depth) throw;
  }
  co_return 100 + co_await bottom<R>(0);
}

// The body would catch what this throws in the middle of a destroy, so the coroutine keeps its suspends.
struct Throwing { ~Throwing() noexcept(false) { if (opaque(false)) throw 1; } };
NOINLINE static Result with_throwing_destructor() {
  Counted counted;
  Throwing throwing;
  co_return co_await bottom<Result>(3);
}

int main() {
  CHECK(descend<Result>({}, opaque(3), 0).value == 4);
  CHECK(descend<Result>({}, opaque(3), 2).error == 2);
  CHECK(descend<Result>({}, opaque(3), -2).error == Result::thrown);
  CHECK(descend<Rethrowing>({}, opaque(3), 2).error == 2);
  CHECK(descend<Rethrowing>({}, opaque(3), -2).value == 102);
  try {
    descend<Rethrowing>({}, opaque(3), -9);
    CHECK(false);
  } catch (int) {}
  at_most("allocations", allocations, 0);
  CHECK(with_throwing_destructor().error == 3);
  CHECK(alive == 0);
  std::puts("ok");
}
