// allocated: the address of its owner is kept
// help: give other code the handle
#include "reasons.hpp"

static Generator child() { co_yield 1; }
const void* current;
void caller() {
  Generator owner = child();
#ifdef ADVISED
  current = owner.h.address();
#else
  current = &owner;  // note
#endif
  unknown(nullptr);
}
