// A 4096-byte buffer whose scope ends before each suspend need not be in the frame.
// Bound: 16 bytes of header, two ints and an index, rounded up to 64.
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
NOINLINE void use(char* p, int n) noexcept { for (int i = 0; i < n; ++i) opaque(p)[i] = 1; out += n; }

NOINLINE Job body(int n) {
  for (int i = 0; i < n; ++i) {
    { char scratch[4096]; use(scratch, sizeof scratch); }
    co_await std::suspend_always{};
  }
}

int main() {
  Job j = body(opaque(3));
  std::size_t size = last_size;
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 3 * 4096);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 64);
  std::puts("ok");
}
