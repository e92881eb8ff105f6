// not fused: the caller is optimised for size
// help: -O2 instead of -Os
// before: -Os
#include "reasons.hpp"

static Generator child() {
  for (long i = 0; i < 9; ++i) co_yield three + i;
}
void caller() {
  Generator numbers = child();
  while (numbers.next()) three = numbers.value();
}
