// Resuming an unknown handle is an indirect call: it may lead back, so the tight stack budget applies.
// allocated: big in stage: too large for the native stack
#include <utility>

#include "coroutines.hpp"

static Generator big(long n) {
  char buffer[30000];
  opaque(&buffer[0])[0] = 1;
  co_yield n;
  co_yield opaque(&buffer[0])[0];
}
static Generator zeros() { for (;;) co_yield 0; }

NOINLINE static Generator stage(Generator source) {
  while (source.next()) {
    long value;
    { Generator g = big(source.value() + 1); g.next(); value = g.value(); }
    co_yield value;
  }
}

int main() {
  Generator all = zeros();
  for (int i = 0; i < 1000; ++i) {
    Generator longer = stage(std::move(all));
    std::swap(all.h, longer.h);
  }
  CHECK(all.next() && all.value() == 1000);
  std::puts("ok");
}
