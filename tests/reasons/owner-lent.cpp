// allocated: its owner is given to unknown code
// help: give other code the handle
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
  Generator owner = child();
#ifdef ADVISED
  unknown(owner.h.address());
#else
  unknown(&owner);  // note
#endif
}
