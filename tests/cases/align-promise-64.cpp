// An alignas(64) promise must be 64-byte aligned and round-trip through its handle,
// though operator new only promises 16.
#include "check.hpp"
#include "misaligning-new.hpp"

struct Job {
  struct alignas(64) promise_type {
    long v = 5;
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(long x) { v += x; }
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
};
NOINLINE Job body() { co_return 2; }

int main() {
  Job j = body();
  j.h.resume();
  CHECK(j.h.promise().v == 7);
  CHECK(reinterpret_cast<std::uintptr_t>(opaque(&j.h.promise())) % 64 == 0);
  j.h.destroy();
  std::puts("ok");
}
