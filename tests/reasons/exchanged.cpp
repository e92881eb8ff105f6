// allocated: its owner may hold another handle
#include "reasons.hpp"

static Generator child() { co_yield 1; }
static Generator other() { co_yield 2; }
void caller() {
  Generator outer = other();
  {
    Generator inner = child();
    if (three) std::swap(inner.h, outer.h);
  }
  outer.next();
}  // note
