// A promise's operator new that is given the parameters, and ignores them, costs no allocation.
// elided: leaf in top
// elided: relay in top
#include "coroutines.hpp"
#include "counting-new.hpp"

struct Relay {
  struct promise_type {
    long value = 0;
    std::coroutine_handle<> parent;
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().parent; }
    };
    promise_type() = default;
    template <class... Args> static void* operator new(std::size_t n, const Args&...) { return ::operator new(n); }
    static void operator delete(void* block) { ::operator delete(block); }
    Relay get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long v) noexcept { value = v; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  ~Relay() { h.destroy(); }
  bool await_ready() noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> p) noexcept { h.promise().parent = p; return h; }
  long await_resume() noexcept { return h.promise().value; }
};

static Task leaf(long n) { co_return n; }
static Relay relay(Task* task) { co_return 1 + co_await *task; }
static Task top() {
  Task task = leaf(2);
  co_return co_await relay(&task);
}

int main() {
  CHECK(opaque(&top)().run() == 3);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
