// allocated: returned to the caller's caller
// help: inline this one
#include "reasons.hpp"

static Generator child() { co_yield 1; }
#ifdef ADVISED
static
#else
NOINLINE
#endif
Generator make() { return child(); }  // note
void caller() {
  make().next();
}
