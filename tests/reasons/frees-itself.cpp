// allocated: it frees its own frame
// help: have it suspend at its end
#include "reasons.hpp"

#ifdef ADVISED
using Final = std::suspend_always;
#else
using Final = std::suspend_never;
#endif
struct Own {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    Own get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle h;
#ifdef ADVISED
  ~Own() { h.destroy(); }
#endif
};
static Own child() {  // note
  if (three == 4) co_await std::suspend_always();
  unknown(nullptr);
}
void caller() {
  child().h.resume();
}
