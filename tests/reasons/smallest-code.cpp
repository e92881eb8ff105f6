// allocated: optimised for the smallest code
// help: -Os instead of -Oz
// before: -Oz
// after: -Os
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
  Generator local = child();
  local.h.resume();
}
