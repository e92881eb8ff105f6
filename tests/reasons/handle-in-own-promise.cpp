// allocated: through a handle in its own promise
// help: from_promise
#include "reasons.hpp"

struct Own {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;
  struct promise_type {
    Handle self = Handle::from_promise(*this);
    Own get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  Handle h;
  ~Own();
};
#ifdef ADVISED
inline Own::~Own() { Handle::from_promise(h.promise()).destroy(); }
#else
inline Own::~Own() { h.promise().self.destroy(); }  // note
#endif
static Own child() { co_return; }
void caller() {
  Own own = child();
  unknown(own.h.address());
}
