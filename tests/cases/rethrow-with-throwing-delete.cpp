// A coroutine whose unhandled_exception has thrown is done, and destroying it destroys no local again, also if its
// deallocation function may throw.
#include "check.hpp"

static int locals;
bool never;
struct Local {
  Local() { ++locals; }
  ~Local() { --locals; }
};

struct Job {
  struct promise_type {
    static void* operator new(std::size_t n) { return std::malloc(n); }
    static void operator delete(void* p) noexcept(false) {
      std::free(p);
      if (never) throw 2;
    }
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<> h;
};

NOINLINE Job work(bool fail) {
  Local local;
  co_await std::suspend_always{};
  if (fail) throw 1;
}

int main() {
  Job job = work(opaque(true));
  job.h.resume();
  try { job.h.resume(); } catch (int) {}
  CHECK(job.h.done() && locals == 0);
  job.h.destroy();
  CHECK(locals == 0);
  std::puts("ok");
}
