// allocated: the caller is not optimised
// help: -O2
// before: -O0
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
  child().next();
}
