// allocated: uses setjmp
// help: a function that does not use setjmp
#include "reasons.hpp"

#include <csetjmp>

static Generator child() { co_yield 1; }
std::jmp_buf buffer;
NOINLINE inline void apart() { child().next(); }
void caller() {
  if (setjmp(buffer)) return;  // note
#ifdef ADVISED
  apart();
#else
  child().next();
#endif
}
