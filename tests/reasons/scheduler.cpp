// allocated: given to unknown code, such as a scheduler, and not destroyed here
#include "reasons.hpp"

static LazyJob child() { co_return; }
void (*volatile post)(std::coroutine_handle<>) = [](std::coroutine_handle<> h) { h.destroy(); };
void caller() {
  post(child().h);  // note
}
