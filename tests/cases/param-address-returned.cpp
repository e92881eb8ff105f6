// A result that points to the copy of a parameter points into the frame. It may be returned in registers,
// be converted, be the only holder of that address, or share its way out with a failed allocation.
#include <new>
#include <utility>

#include "coroutines.hpp"

struct Parts { std::coroutine_handle<> h; long* count; };

struct Converted {
  Converted() noexcept {}
  Converted(Parts parts) noexcept : h(parts.h), count(parts.count) {}
  std::coroutine_handle<> h;
  long* count;  // Set only if there is a handle.
};

struct Keeps {};
struct Forgets {};
struct MayFail {
  static Converted get_return_object_on_allocation_failure() noexcept { return Converted(); }
};

template <class Result, class Kind> struct std::coroutine_traits<Result, long, Kind> {
  struct promise_type : Kind {
    long* count;
    promise_type(long& start, Kind) : count(&start) {}
    Parts get_return_object() noexcept {
      auto handle = std::coroutine_handle<promise_type>::from_promise(*this);
      return {handle, std::is_same_v<Kind, Forgets> ? std::exchange(count, nullptr) : count};
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
};

template <class Result, class Kind> NOINLINE static Result job(long count, Kind) {
  for (;;) {
    ++count;
    co_await std::suspend_always{};
  }
}

template <class Result, class Kind> static void check() {
  Result counter = job<Result>(opaque(40L), Kind{});
  counter.h.resume(), counter.h.resume();
  scrub_stack();
  CHECK(*opaque(counter.count) == 42);
  counter.h.destroy();
}

int main() {
  check<Parts, Keeps>(), check<Parts, Forgets>();
  check<Converted, Keeps>(), check<Converted, Forgets>(), check<Converted, MayFail>();
  std::puts("ok");
}
