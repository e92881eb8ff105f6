// Each coroutine has a destroy in an await or in its return object,
// and yet outlives its first call, is resumed, or goes on.
#include "result.hpp"
#include <csetjmp>

static std::coroutine_handle<> kept;
static int destructions;
struct Counted { ~Counted() { ++destructions; } };
// The compiler cannot see what these call.
static void call(void (*function)()) { opaque(function)(); }
static void resume_kept() { scrub_stack(), kept.resume(); }

NOINLINE static Result sometimes_waits(bool waits, long& seen) {
  long local = 5;
  long* pointer = opaque(&local);
  co_await Suspending([=](auto self) { waits ? void(kept = self) : self.destroy(); });
  seen = *pointer;
  co_await Result(0, 1);
  std::abort();
}

NOINLINE static Result destroys_another(std::coroutine_handle<> other) {
  Counted counted;
  co_await Suspending([=](auto self) { kept = self, other.destroy(); });
  std::abort();
}

static std::jmp_buf landing;
NOINLINE static Result left_by_a_jump() {
  Counted counted;
  co_await Suspending([](auto self) { kept = self, call([] { std::longjmp(landing, 1); }), self.destroy(); });
  std::abort();
}

// The way to the jump does not come to the suspend.
NOINLINE static Result resumed_on_the_way_out(bool resumes, long& seen) {
  co_await Suspending([=](auto self) {
    if (resumes) self.resume(), std::longjmp(landing, 1);
    self.destroy();
  });
  co_return seen = 6;
}

NOINLINE static Result transfers_to(std::coroutine_handle<> next) {
  co_await Suspending([=](auto self) { return self.destroy(), next; });
  std::abort();
}

// Nothing that is thrown from an await has destroyed the coroutine.
NOINLINE static Result throws_instead(bool throws) {
  Counted counted;
  try {
    co_await Suspending([=](auto self) { throws ? throw 1 : self.destroy(); });
  } catch (int) {}
  co_return destructions;
}

// Unlike a `Result`, this has no part in the caller, so it may go on after its first call.
struct Loose {
  struct promise_type {
    Loose get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
};
struct Keep : std::suspend_always { void await_suspend(std::coroutine_handle<> self) { kept = self; } };
NOINLINE static Loose waiter(long& seen) { co_await Keep{}; seen = 7; }

// The return object destroys the coroutine only if that has finished.
struct Reaping {
  struct promise_type : Loose::promise_type {
    struct Object {
      std::coroutine_handle<> handle;
      operator Reaping() { return handle.done() ? handle.destroy() : void(kept = handle), Reaping{}; }
    };
    Object get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always final_suspend() noexcept { return {}; }
  };
};
NOINLINE static Reaping reaped(bool waits) {
  Counted counted;
  if (waits) co_await std::suspend_always{};
}

// The awaiter has the coroutine's own handle at first, and then another's.
struct Exchanging : std::suspend_always {
  std::coroutine_handle<> victim, other;
  void await_suspend(std::coroutine_handle<> self) {
    victim = self;
    if (other) kept = self, *opaque(&victim) = other;
    victim.destroy();
  }
};
NOINLINE static Loose exchanges(std::coroutine_handle<> other, long& seen) {
  co_await Exchanging{{}, {}, other};
  seen = 8;
}

int main() {
  static long seen;
  sometimes_waits(opaque(false), seen);
  CHECK(seen == 0);
  Result waiting = sometimes_waits(opaque(true), seen);
  resume_kept();
  CHECK(seen == 5 && waiting.error == 1);

  waiter(seen);
  destroys_another(kept);
  scrub_stack();
  CHECK(destructions == 0);
  kept.destroy();
  CHECK(destructions == 1);

  if (!setjmp(landing)) left_by_a_jump();
  scrub_stack();
  kept.destroy();
  CHECK(destructions == 2);

  if (!setjmp(landing)) resumed_on_the_way_out(opaque(true), seen);
  CHECK(seen == 6);

  waiter(seen);
  transfers_to(kept);
  CHECK(seen == 7);

  CHECK(throws_instead(opaque(true)).value == 2);
  CHECK(throws_instead(opaque(false)).value == 0 && destructions == 4);

  reaped(opaque(false));
  reaped(opaque(true));
  CHECK(destructions == 5);
  resume_kept();
  CHECK(destructions == 6 && kept.done());
  kept.destroy();

  waiter(seen);
  exchanges(kept, seen);
  resume_kept();
  CHECK(seen == 8);
  std::puts("ok");
}
