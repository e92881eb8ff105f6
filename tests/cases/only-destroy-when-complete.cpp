// A coroutine that promises to be destroyed only at its final suspend still destroys each local
// and parameter once, and frees its frame.
#include <initializer_list>

#include "check.hpp"

static int alive;
struct Counted {
  Counted() { ++alive; }
  Counted(const Counted&) { ++alive; }
  ~Counted() { --alive; }
};

struct [[clang::coro_only_destroy_when_complete]] Job {
  struct promise_type : Guarded {
    Counted member;
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<> h;
};

NOINLINE Job body(Counted parameter, int turns) {
  Counted outer;
  for (int i = 0; i < turns; ++i) {
    Counted inner;
    co_await std::suspend_always{};
    CHECK(alive == 4);
    if (i == 2) co_return;
  }
}

int main() {
  for (int turns : {0, 1, 5}) {
    Job j = body({}, opaque(turns));
    while (!j.h.done()) j.h.resume();
    CHECK(alive == 2);  // the promise and the parameter
    j.h.destroy();
    CHECK(alive == 0 && live_frames == 0);
  }
  std::puts("ok");
}
