// A parameter that only the promise's constructor reads takes no room in the frame, also if get_return_object returns a handle.
#include "coroutines.hpp"

struct Options { long priority, rest[63]; };

static std::size_t frame_size;
struct Work {
  struct promise_type {
    long priority;
    promise_type(const Options& options) : priority(options.priority) {}
    NOINLINE static void* operator new(std::size_t n) { return std::malloc(frame_size = n); }
    static void operator delete(void* p) { std::free(p); }
    auto get_return_object() noexcept { return std::coroutine_handle<promise_type>::from_promise(*this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  Work(std::coroutine_handle<promise_type> c) : h(c) {}
};

NOINLINE static Work job(Options) { co_await std::suspend_always{}; }

int main() {
  Work work = job({opaque(5), {}});
  CHECK(work.h.promise().priority == 5);
  work.h.destroy();
  at_most("frame", frame_size, 64);
  std::puts("ok");
}
