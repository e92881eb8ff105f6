// A coroutine that an exception may leave, and whose promise has a destructor that profiling adds a call to.
#include <coroutine>

extern char* scratch;
extern unsigned length;
void work();

struct Job {
  struct promise_type {
    __attribute__((always_inline)) ~promise_type() { __builtin_memset(scratch, 0, length); }
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> h;
};

extern "C" Job job() {
  work();
  co_return;
}
