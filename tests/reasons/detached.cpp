// allocated: given to unknown code, such as a scheduler, and frees its own frame
#include "reasons.hpp"

static BasicJob<std::suspend_always, std::suspend_never> child() { co_return; }
void (*volatile post)(std::coroutine_handle<>) = [](std::coroutine_handle<> h) { h.resume(); };
void caller() {
  post(child().h);  // note
}
