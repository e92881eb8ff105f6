// operator new writes to register-passed parameters before the frame exists;
// the copies the body sees must hold the written values.
#include "check.hpp"

struct Pack { int v[4]; };
struct Job {
  struct promise_type {
    NOINLINE static void* operator new(std::size_t n, Pack& p, int& i) { p.v[i] += 100; ++i; return std::malloc(n); }
    static void operator delete(void* p) { std::free(p); }
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<> h;
};

static int out;
NOINLINE Job body(Pack p, int i) {
  co_await std::suspend_always{};
  out = p.v[i - 1] * 10 + p.v[i];
}
NOINLINE Job start() { return body(Pack{{1, 2, 3, 4}}, opaque(1)); }

int main() {
  Job j = start();
  while (!j.h.done()) { scrub_stack(); resume_deeper(j.h); }
  j.h.destroy();
  CHECK(out == 1023);
  std::puts("ok");
}
