// When the block for an alloca cannot be had, the coroutine traps before it uses the null pointer.
// flags: -Wl,--wrap=malloc,--wrap=free
#include <csignal>
#include <unistd.h>

#include "coroutines.hpp"
#include "counting-malloc.hpp"

NOINLINE static LazyJob body(int n) {
  char* block = filled(__builtin_alloca(n), n, 'a');
  co_await std::suspend_always{};
  CHECK(holds(block, n, 'a'));
}

static void trapped(int) { _exit(write(1, "ok\n", 3) == 3 ? 0 : 1); }

int main() {
  LazyJob job = body(opaque(64));
  std::signal(SIGILL, trapped);
  std::signal(SIGTRAP, trapped);
  out_of_memory = true;
  job.h.resume();
  return 1;
}
