// allocated: marked noinline
// help: remove that attribute
#include "reasons.hpp"

#ifndef ADVISED
NOINLINE
#endif
static Generator child() { co_yield 1; }
void caller() {
  child().next();
}
