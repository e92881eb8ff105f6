// A file that is smaller than the cache's own code. With -DOFTEN it makes its frames in a loop.
#include "coroutines.hpp"

NOINLINE static Job waiter() { co_await std::suspend_always{}; }

static void use(int count) {
  while (count--) opaque(waiter().h).destroy();
}

int main() {
#ifdef OFTEN
  use(opaque(10));
#else
  use(1);
#endif
}
