// not fused: such as a scheduler, to resume it
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
  Generator local = child();
  unknown(local.h.address());  // note
}
