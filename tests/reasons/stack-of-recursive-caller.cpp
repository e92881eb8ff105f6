// allocated: of a recursive caller
// help: keep less alive
#include "reasons.hpp"

#ifdef ADVISED
constexpr long SIZE = 8;
#else
constexpr long SIZE = 300;
#endif
static Generator child() {
  volatile char bytes[SIZE] = {};
  co_yield 1;
  bytes[three] = 1;
}
NOINLINE void descend(long depth) {
  child().next();
  if (depth) descend(depth - 1);
  three = 3;
}
void caller() {
  descend(three);
}
