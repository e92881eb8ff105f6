// allocated: stored in a global variable
// help: keep it in a local variable
#include "reasons.hpp"

static Generator child() { co_yield 1; }
std::coroutine_handle<> kept;
void caller() {
#ifdef ADVISED
  Generator local = child();
  local.next();
#else
  Generator made = child();
  kept = std::exchange(made.h, nullptr);  // note
  unknown(nullptr);
  kept.destroy();
#endif
}
