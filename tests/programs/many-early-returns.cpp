// Each await of `open_all` leaves a value for the cleanup, and any may end the coroutine. `awaits.inc` has COUNT of
// them. With -DHOLDS, `await_suspend` holds a value across its destroy. With -DLATE, the return object destroys.
#include "check.hpp"

struct Outcome {
  struct promise_type;
  long value;
  bool has_failed;
};

struct Outcome::promise_type {
  using Handle = std::coroutine_handle<promise_type>;
#ifdef LATE
  Outcome kept;
  Outcome* out() { return &kept; }
  struct Object {
    Handle handle;
    Object(promise_type& promise) : handle(Handle::from_promise(promise)) {}
    ~Object() { handle.destroy(); }
    operator Outcome() noexcept { return handle.promise().kept; }
  };
  std::suspend_always final_suspend() noexcept { return {}; }
#else
  Outcome* link;
  Outcome* out() { return link; }
  struct Object {
    Outcome outcome{};
    Object(promise_type& promise) { promise.link = &outcome; }
    ~Object() {}
    operator Outcome() noexcept { return outcome; }
  };
  std::suspend_never final_suspend() noexcept { return {}; }
#endif
  struct Awaiter {
    Outcome outcome;
    bool await_ready() const noexcept { return !outcome.has_failed; }
    long await_resume() const noexcept { return outcome.value; }
    void await_suspend(Handle self) const noexcept {
      Outcome* out = self.promise().out();
      long value = opaque(outcome.value);
      *out = {value, true};
#ifndef LATE
      self.destroy();
#endif
#ifdef HOLDS
      out->value = opaque(value);
#endif
    }
  };
  Object get_return_object() noexcept { return *this; }
  std::suspend_never initial_suspend() noexcept { return {}; }
  void return_value(long value) noexcept { *out() = {value, false}; }
  void unhandled_exception() noexcept { std::abort(); }
  Awaiter await_transform(Outcome outcome) noexcept { return {outcome}; }
};

static long opened, failing;
NOINLINE static Outcome open() noexcept { return opened + 1 == failing ? Outcome{failing, true} : Outcome{++opened, false}; }
NOINLINE static void release(long number) noexcept { CHECK(number == opened--); }
struct File { long number; ~File() { release(number); } };

NOINLINE Outcome open_all() {
#include "awaits.inc"
  co_return opened;
}

int main() {
  for (failing = 0; failing <= COUNT; ++failing) {
    Outcome outcome = open_all();
    CHECK(outcome.has_failed == (failing > 0) && outcome.value == (failing ? failing : COUNT) && opened == 0);
  }
  std::puts("ok");
}
