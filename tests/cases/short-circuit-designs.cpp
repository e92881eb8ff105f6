// The ways in which libraries end a coroutine on an error. Each keeps the order of its effects.
// Bound: 0 allocations.
// flags:
// flags: -fno-exceptions
// flags: -Os -DBOUNDS_FOR_SIZE
// flags: -g -mllvm -corolith-verify
#define BOUNDS_FOR_LINUX
#include "counting-new.hpp"
#include "trace.hpp"
#include <exception>
#include <utility>

struct Noisy {
  char name;
  Noisy(char name) : name(name) {}
  Noisy(Noisy&& from) : name(std::exchange(from.name, 0)) {}
  ~Noisy() { if (name) note(name); }
};

// Its promise type is `Promise`.
template <class Promise> struct Expected { long value; int error; };
template <class Promise, class... Parameters> struct std::coroutine_traits<Expected<Promise>, Parameters...> {
  using promise_type = Promise;
};
struct Outcome { long value; int error; };
struct Unwraps {
  Outcome outcome;
  bool await_ready() const noexcept { return !outcome.error; }
  long await_resume() const noexcept { return outcome.value; }
};
struct Eager {
  std::suspend_never initial_suspend() noexcept { return {}; }
  void unhandled_exception() noexcept { std::abort(); }
  ~Eager() { note('P'); }
};

// The outcome is written to a return object that is converted in the end. `Fail` destroys the coroutine.
template <class Fail> struct Converting : Eager {
  Outcome* out;
  struct Object {
    Outcome outcome{};
    Outcome*& link;
    Object(Outcome*& link) : link(link) { link = &outcome; }
    ~Object() {}
    operator Expected<Converting>() { return note('C'), Expected<Converting>{outcome.value, outcome.error}; }
  };
  Object get_return_object() { return out; }
  std::suspend_never final_suspend() noexcept { return {}; }
  void return_value(long value) { *out = {value, 0}; }
  Fail await_transform(Outcome outcome) { return {{{outcome}, this}}; }
};
template <class Self> struct Fails : Unwraps {
  Converting<Self>* promise;
  void fail(std::coroutine_handle<> self) { *promise->out = outcome, note('F'), self.destroy(); }
};
struct Plainly : Fails<Plainly> {
  void await_suspend(std::coroutine_handle<> self) { fail(self); }
};
struct GoingOn : Fails<GoingOn> {
  void await_suspend(std::coroutine_handle<> self) {
    Noisy last(char('0' + outcome.error));
    fail(self);
    note('A');
  }
};
struct Deciding : Fails<Deciding> {
  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> self) { return outcome.error && (fail(self), true); }
};
struct Transferring : Fails<Transferring> {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> self) { return fail(self), std::noop_coroutine(); }
};
#ifdef __cpp_exceptions
struct Misuse : std::exception {};
[[noreturn]] NOINLINE inline void misused() { throw Misuse{}; }
#else
[[noreturn]] NOINLINE inline void misused() { std::abort(); }
#endif
struct Checking : Fails<Checking> {
  void await_suspend(std::coroutine_handle<> self) { outcome.value > 4 ? misused() : fail(self); }
};
struct ByPromise : Fails<ByPromise> {
  void await_suspend(std::coroutine_handle<>) {
    fail(std::coroutine_handle<Converting<ByPromise>>::from_promise(*promise));
  }
};

// The outcome waits in the promise, and the return object destroys the coroutine: as it converts, or after.
template <bool as_it_converts> struct Keeping : Eager {
  using Handle = std::coroutine_handle<Keeping>;
  Outcome outcome{};
  struct Object {
    Handle handle;
    Object(Handle handle) : handle(handle) {}
    ~Object() { if (handle) handle.destroy(); }
    operator Expected<Keeping>() {
      Expected<Keeping> result{handle.promise().outcome.value, handle.promise().outcome.error};
      note(handle.done() ? 'D' : 'C');
      if (as_it_converts) std::exchange(handle, nullptr).destroy();
      return result;
    }
  };
  struct Awaiter : Unwraps {
    void await_suspend(Handle self) noexcept { self.promise().outcome = outcome, note('F'); }
  };
  Object get_return_object() noexcept { return Handle::from_promise(*this); }
  std::suspend_always final_suspend() noexcept { return {}; }
  void return_value(long value) noexcept { outcome = {value, 0}; }
  Awaiter await_transform(Outcome outcome) noexcept { return {{outcome}}; }
};

NOINLINE static Outcome step(int number, int failing) { return {number, number == failing ? number : 0}; }

template <class Promise> NOINLINE Expected<Promise> total(Noisy, int failing) {
  Noisy outer('a');
  long sum = co_await step(1, failing);
  for (int number = 2; number < opaque(4); ++number) {
    Noisy inner(char('a' + number));
    sum += co_await step(number, failing);
  }
  Noisy last('z');
  co_return sum + co_await step(4, failing);
}

// `ending` is what follows the locals' events on an error, and `#` in it stands for the error.
template <class Promise> void check(const char* before, const char* ending, const char* success) {
  const char *passed[] = {"", "", "c", "cd"}, *alive[] = {"a", "ca", "da", "za"};
  for (int failing = 1; failing <= 4; ++failing) {
    char expected[32];
    std::snprintf(expected, sizeof expected, "%s%s%s%s", passed[failing - 1], before, alive[failing - 1], ending);
    if (char* error = std::strchr(expected, '#')) *error = char('0' + failing);
    CHECK(total<Promise>('p', opaque(failing)).error == failing);
    CHECK(traced(expected));
  }
  CHECK(total<Promise>('p', opaque(0)).value == 10);
  CHECK(traced(success));
  at_most(__PRETTY_FUNCTION__, allocations, 0);
}

int main() {
  // An older clang converts the return object only once the frame is gone.
  const char* converted = __clang_major__ < 22 ? "cdzaPpC" : "cdzaCPp";
  check<Converting<Plainly>>("F", "PpC", converted);
  check<Converting<GoingOn>>("F", "PpA#C", converted);
  check<Converting<Deciding>>("F", "PpC", converted);
  check<Converting<Transferring>>("F", "PpC", converted);
  check<Converting<Checking>>("F", "PpC", converted);
  check<Converting<ByPromise>>("F", "PpC", converted);
  check<Keeping<true>>("FC", "Pp", "cdzaDPp");
  check<Keeping<false>>("FC", "Pp", "cdzaDPp");
  std::puts("ok");
}
