// When operator new returns null the coroutine must return the failure object
// without touching a frame; otherwise it must run normally.
#include "check.hpp"

static bool starve;
struct Job {
  struct promise_type {
    NOINLINE static void* operator new(std::size_t n) noexcept { return starve ? nullptr : std::malloc(n); }
    static void operator delete(void* p) noexcept { std::free(p); }
    static Job get_return_object_on_allocation_failure() noexcept { return {nullptr, {-1, -1, -1}}; }
    Job get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this), {1, 2, 3}}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<> h;
  long notes[3];
};
struct Big { long v[6]; };
static long out;
NOINLINE Job body(Big b) { out = b.v[opaque(5)]; co_return; }

int main() {
  starve = opaque(true);
  Job failed = body({{1, 2, 3, 4, 5, 6}});
  CHECK(!failed.h && failed.notes[2] == -1);
  starve = opaque(false);
  Job j = body({{1, 2, 3, 4, 5, 6}});
  j.h.resume();
  j.h.destroy();
  CHECK(out == 6 && j.notes[2] == 3);
  std::puts("ok");
}
