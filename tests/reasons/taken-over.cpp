// allocated: another coroutine takes it over, whose own frame is allocated
#include "reasons.hpp"

static Generator child() { co_yield 1; }
NOINLINE static Generator twice(Generator inner) {
  while (inner.next()) co_yield 2 * inner.value();
}
void caller() {
  twice(child()).next();  // note
}
