// Parameters passed to the promise's operator new must keep their values in the body,
// across suspends.
#include "check.hpp"

struct Arena { long used = 0; };
static int seen_tag;
struct Job {
  struct promise_type {
    static void* operator new(std::size_t n, int tag) { seen_tag = tag; return std::malloc(n); }
    static void* operator new(std::size_t n, Arena& a, int) { a.used += n; return std::malloc(n); }
    static void operator delete(void* p) { std::free(p); }
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<> h;
};

static long out;
NOINLINE Job tagged(int x) { ++x; co_await std::suspend_always{}; out += *opaque(&x); }
NOINLINE Job pooled(Arena& a, int x) { co_await std::suspend_always{}; out += x * (a.used > 0); }

int main() {
  Arena arena;
  Job jobs[] = {tagged(opaque(40)), pooled(arena, opaque(100))};
  for (Job j : jobs) {
    while (!j.h.done()) { scrub_stack(); j.h.resume(); }
    j.h.destroy();
  }
  CHECK(seen_tag == 40 && out == 141);
  std::puts("ok");
}
