// The link imports a function that calls a coroutine, but not the coroutine.
#include "coroutines.hpp"

LazyJob start(long& steps);

#ifdef CALLEE
NOINLINE static LazyJob step(long& steps) { ++steps; co_return; }
LazyJob start(long& steps) { return step(++steps); }
#else
int main() {
  long steps = 0;
  auto h = start(steps).h;
  h.resume();
  h.destroy();
  CHECK(steps == 2);
  std::puts("ok");
}
#endif
