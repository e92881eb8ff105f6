// An exception that leaves a coroutine stays intact though the frame is freed on its way to the handler.
// The frame's promise and parameters are destroyed once each, and so is the local that was unwound.
// flags:
// flags: -DENDLESS_BODY
#include "check.hpp"

static int alive, errors;
struct Counted {
  Counted() { ++alive; }
  Counted(const Counted&) { ++alive; }
  ~Counted() { CHECK(--alive >= 0); }
};

struct Error {
  long code;
  NOINLINE explicit Error(long c) : code(opaque(this) ? c : 0) { ++errors; }
  Error(const Error& other) : Error(other.code) {}
  ~Error() { --errors; }
};
struct Pair { long first, second; };

struct Owner {
  struct promise_type : Guarded {
    promise_type() = default;
    Counted member;
    Owner get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> h;
  ~Owner() { CHECK(h.done()); h.destroy(); }
};

NOINLINE Owner fail(Counted parameter, long code) {
  Counted local;
#ifdef ENDLESS_BODY
  for (;;)
#endif
  {
    co_await std::suspend_always{};
    if (opaque(code)) throw Error(code);
  }
}

struct Seven : std::suspend_always { long await_resume() { return 7; } };
NOINLINE Owner fail_in_two_steps(long code) { throw Pair{code, co_await Seven{}}; }

int main() {
  try {
    Owner owner = fail({}, opaque(17));
    for (;;) owner.h.resume();
  } catch (const Error& error) {
    scrub_stack();
    CHECK(error.code == 17 && errors == 1 && alive == 0 && live_frames == 0);
  }
  CHECK(errors == 0);

  Owner owner = fail_in_two_steps(opaque(5));
  try {
    for (;;) resume_deeper(owner.h);
  } catch (const Pair& pair) {
    CHECK(pair.first == 5 && pair.second == 7);
  }
  std::puts("ok");
}
