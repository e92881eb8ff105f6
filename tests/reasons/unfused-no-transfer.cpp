// not fused: by a symmetric transfer
// help: return the caller's handle
#include "reasons.hpp"

struct Final : std::suspend_always {
#ifdef ADVISED
  std::coroutine_handle<> await_suspend(auto h) noexcept { return h.promise().parent; }
#else
  void await_suspend(auto h) noexcept { h.promise().parent.resume(), three = 3; }
#endif
};
struct Own {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    std::coroutine_handle<> parent;
    Own get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle h;
  ~Own() { h.destroy(); }
  bool await_ready() noexcept { return false; }
  Handle await_suspend(std::coroutine_handle<> p) noexcept { return h.promise().parent = p, h; }
  void await_resume() noexcept {}
};
static Own child() { co_return; }
NOINLINE static Task parent() {
  co_await child();
  co_return 0;
}
void caller() {
  parent().run();
}
