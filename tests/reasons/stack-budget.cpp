// allocated: the option stack-budget
// help: keep less alive
#include "reasons.hpp"

#ifdef ADVISED
constexpr long SIZE = 8;
#else
constexpr long SIZE = 40000;
#endif
static Generator child() {
  volatile char bytes[SIZE] = {};
  co_yield 1;
  bytes[three] = 1;
}
void caller() {
  child().next();
}
