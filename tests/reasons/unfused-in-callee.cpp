// not fused: resumed in a function that is not inlined
// help: always_inline
#include "reasons.hpp"

static Generator child() { co_yield 1; }
#ifdef ADVISED
__attribute__((always_inline))
#else
NOINLINE
#endif
static void step(std::coroutine_handle<> h) { h.resume(); }  // note
void caller() {
  Generator local = child();
  step(local.h);
}
