// allocated: stored in an array
// help: keep it in a local variable
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
#ifdef ADVISED
  for (long i = 0; i < three; ++i) child().next();
#else
  std::coroutine_handle<> all[8];
  long count = three;
  for (long i = 0; i < count; ++i) {
    Generator made = child();
    all[i] = std::exchange(made.h, nullptr);  // note
  }
  while (count--) all[count].destroy();
#endif
}
