// Three 1024-byte buffers in consecutive scopes can share storage.
// Bound: one buffer plus 64 bytes for header and index.
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
NOINLINE void use(char* p, int n) noexcept { for (int i = 0; i < n; ++i) opaque(p)[i] = 1; out += n; }

#define PHASE { char b[1024]; use(b, 1024); co_await std::suspend_always{}; use(b, 1024); }
NOINLINE Job body() { PHASE PHASE PHASE }

int main() {
  Job j = body();
  std::size_t size = last_size;
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 6 * 1024);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 1024 + 64);
  std::puts("ok");
}
