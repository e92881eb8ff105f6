// allocated: another object on the heap
// help: keep it in a local variable
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
#ifdef ADVISED
  Generator local = child();
  local.next();
#else
  Generator* boxed = new Generator(child());  // note
  unknown(boxed);
  delete boxed;
#endif
}
