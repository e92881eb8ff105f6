// A coroutine that only passes errors upwards has freed its frame whenever it returns, also when it recurses.
// Bound: 0 allocations.
// flags:
// flags: -fno-exceptions
// flags: -Os -DBOUNDS_FOR_SIZE
#include "counting-new.hpp"
#include "result.hpp"

static Result digit(const char*& p) { if (*p < '0' || *p > '9') return {0, 7}; return {*p++ - '0', 0}; }
NOINLINE Result sum(const char*& p);
static Result term(const char*& p) {
  if (*p != '(') co_return co_await digit(p);
  long v = co_await sum(++p);
  if (*p++ != ')') co_await Result(0, 9);
  co_return v;
}
NOINLINE Result sum(const char*& p) {
  long v = co_await term(p);
  while (*p == '+') v += co_await term(++p);
  co_return v;
}

int main() {
  const char *good = opaque(+"1+(2+(3+4))+5"), *bad = opaque(+"1+(2+(3+x))"), *open = opaque(+"(1+(2)");
  CHECK(sum(good).value == 15);
  CHECK(sum(bad).error == 7);
  CHECK(sum(open).error == 9);
  at_most("allocations", allocations, 0);
  std::puts("ok");
}
