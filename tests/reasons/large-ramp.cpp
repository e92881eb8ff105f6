// allocated: too large to inline
// help: suspend at its start
#include "reasons.hpp"

#ifdef ADVISED
using Initial = std::suspend_always;
#else
using Initial = std::suspend_never;
#endif
struct Own {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    Own get_return_object() { return {Handle::from_promise(*this)}; }
    Initial initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle h;
  ~Own() { h.destroy(); }
};
static Own child() {
  TEN(TEN(TEN(three = three;)))
  co_await std::suspend_always();
}
Own (*elsewhere)() = child;
void caller() {
  child().h.resume();
}
