// allocated: changes the handle in its owner
#include "reasons.hpp"

static Generator child() { co_yield 1; }
NOINLINE static void drop(Generator& owner) {
  if (three == 4) owner.h = nullptr;  // note
}
void caller() {
  Generator owner = child();
  drop(owner);
}
