// allocated: only on a condition, such as a count of references
#include "reasons.hpp"

struct Own {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    long count = 1;
    Own get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle h;
  ~Own() { if (--h.promise().count == 0) h.destroy(); }  // note
};
static Own child() { co_return; }
void caller() {
  Own own = child();
  unknown(own.h.address());
}
