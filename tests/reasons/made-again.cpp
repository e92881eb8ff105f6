// allocated: may run again while its last coroutine is still alive
// help: destroy each coroutine before the next
#include "reasons.hpp"

static LazyJob child() { co_return; }
void caller() {
  std::coroutine_handle<> last;
  for (long i = 0; i < three; ++i) {
    LazyJob next = child();
    next.h.resume();
#ifdef ADVISED
    next.h.destroy();
#else
    if (last) last.destroy();
    last = next.h;
#endif
  }
  if (last) last.destroy();
}
