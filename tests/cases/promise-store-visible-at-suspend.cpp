// Stores to the promise made by get_return_object, the body and an awaiter must all be
// visible on the other side of a suspend.
#include "check.hpp"

struct Job {
  struct promise_type {
    int early = 0, from_body = 0, from_awaiter = 0;
    std::coroutine_handle<promise_type> get_return_object() { early = 1; return std::coroutine_handle<promise_type>::from_promise(*this); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    struct Poke : std::suspend_always {
      promise_type* self;
      bool await_suspend(std::coroutine_handle<promise_type> h) { h.promise().from_awaiter = 3; return false; }
      int await_resume() { return self->from_awaiter; }
    };
    Poke yield_value(int v) { from_body = v; from_awaiter = 0; return {{}, this}; }
    void return_value(int v) { from_body += 10 * v; }
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  Job(std::coroutine_handle<promise_type> c) : h(c) { h.promise().early += 4; }
};
static Job body() { co_return co_yield 2; }

int main() {
  Job j = body();
  CHECK(j.h.promise().early == 5 && j.h.promise().from_body == 32);
  j.h.destroy();
  std::puts("ok");
}
