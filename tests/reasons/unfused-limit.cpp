// not fused: the option fusion-limit
// help: raise that option
// before: -mllvm -corolith-fusion-limit=5
// after: -mllvm -corolith-fusion-limit=500
#include "reasons.hpp"

static Generator child() {
  for (long i = 0; i < 9; ++i) co_yield three + i;
}
void caller() {
  Generator numbers = child();
  while (numbers.next()) three = numbers.value();
}
