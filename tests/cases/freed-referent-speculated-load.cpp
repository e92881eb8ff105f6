// A reference parameter is valid at the call but may dangle after a suspend;
// a read the program skips must not be executed speculatively.
#include "coroutines.hpp"

static bool cancelled;
static long result = -1;
NOINLINE Job body(const long& source) {
  co_await std::suspend_always{};
  result = !cancelled && source > 0;
}

int main() {
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(page != MAP_FAILED);
  Job j = body(*static_cast<long*>(page));
  CHECK(munmap(page, 4096) == 0);
  cancelled = opaque(true);
  j.h.resume();
  j.h.destroy();
  CHECK(result == 0);
  std::puts("ok");
}
