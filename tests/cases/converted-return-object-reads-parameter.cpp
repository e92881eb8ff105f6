// A conversion of the return object sees what the body has written to a parameter, also if the promise
// was given a view of that parameter, or a base class of it.
#include <array>
#include <span>

#include "coroutines.hpp"

struct Named { const char* name; };
struct Tally { long counts[2]; };
struct Request : Named, Tally {};

struct Count {
  struct Proxy {
    std::coroutine_handle<> h;
    const long* first;
    operator Count() noexcept { return {h, opaque(true) ? *first : 0}; }
  };
  struct promise_type {
    long* first;
    promise_type(std::span<long> counts) : first(counts.data()) {}
    promise_type(Tally& tally) : first(tally.counts) {}
    Proxy get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this), first}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<> h;
  long value;
};

struct Inline : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { opaque(&h)->resume(); }
};

NOINLINE static Count by_view(std::array<long, 2> counts) {
  co_await Inline{};
  counts[0] += 2;
  co_await std::suspend_always{};
}

NOINLINE static Count by_base(Request request) {
  co_await Inline{};
  request.counts[0] += 2;
  co_await std::suspend_always{};
}

int main() {
  Count view = by_view({2, 0}), base = by_base({{"a"}, {{2, 0}}});
  CHECK(view.value == 4 && base.value == 4);
  view.h.destroy();
  base.h.destroy();
  std::puts("ok");
}
