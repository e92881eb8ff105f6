// An array whose address never escapes and whose last use precedes the suspend need not be
// in the frame. Bound: header, one long and an index, rounded up to 64.
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
NOINLINE Job body(int k) {
  long table[256];
  for (int i = 0; i < 256; ++i) table[i] = i * k;
  long picked = table[k];
  co_await std::suspend_always{};
  out = picked;
}

int main() {
  Job j = body(opaque(9));
  std::size_t size = last_size;
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 81);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 64);
  std::puts("ok");
}
