// A coroutine that its creator resumes to completion frees itself before the creator returns.
// Bound: 0 allocations.
// elided: twice in drive
#include "check.hpp"
#include "counting-new.hpp"

struct Job {
  struct promise_type {
    Job get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
};

static long out;
static Job twice(long v) { out += v; co_await std::suspend_always{}; out += v; }
NOINLINE long drive(long v) { twice(v).h.resume(); return out; }

int main() {
  CHECK(drive(opaque(4L)) == 8);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
