// After unhandled_exception() throws, done() must be true, even if the body can never finish
// normally. destroy() must destroy neither the body's locals again, nor a final awaiter that was
// never constructed.
// flags:
// flags: -DENDLESS_BODY
// flags: -DFINAL_AWAITER_WITH_MEMBER
#include "check.hpp"

static int alive;
struct Local { Local() { ++alive; } ~Local() { --alive; } };

#ifdef FINAL_AWAITER_WITH_MEMBER
struct Final : std::suspend_always { Local member; };
#else
using Final = std::suspend_always;
#endif

struct Job {
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> h;
};

NOINLINE Job body() {
  Local local;
#ifdef ENDLESS_BODY
  for (int i = 0;; ++i) {
    co_await std::suspend_always{};
    if (opaque(i) == 2) throw 1;
  }
#else
  co_await std::suspend_always{};
  if (opaque(1)) throw 1;
#endif
}

int main() {
  Job j = body();
  bool caught = false;
  try { for (;;) j.h.resume(); } catch (int) { caught = true; }
  CHECK(caught && alive == 0);
  CHECK(j.h.done());
  j.h.destroy();
  CHECK(alive == 0);
  std::puts("ok");
}
