// allocated: that unknown code might call again
// help: keep less alive
#include "reasons.hpp"

#ifdef ADVISED
constexpr long SIZE = 8;
#else
constexpr long SIZE = 1000;
#endif
static Generator child() {
  volatile char bytes[SIZE] = {};
  co_yield 1;
  unknown(const_cast<char*>(bytes));
}
void caller() {
  child().next();
  unknown(nullptr);
}
