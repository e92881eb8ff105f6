// allocated: stored in the caller's promise
// help: keep it in a local variable
#include "reasons.hpp"

static Generator child() { co_yield 1; }
struct Own {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
#ifndef ADVISED
    Generator helper = child();
#endif
    Own get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle h;
  ~Own() { h.destroy(); }
};
static Own parent() {  // note
#ifdef ADVISED
  Generator helper = child();
#endif
  co_await std::suspend_always();
}
void caller() {
  Own own = parent();
  own.h.resume();
  unknown(own.h.address());
}
