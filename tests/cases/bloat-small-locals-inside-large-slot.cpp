// Four 256-byte buffers live together fit in the bytes of a 1024-byte buffer from an earlier
// scope. Bound: the 1024-byte peak plus 64 bytes for header and index.
#include "coroutines.hpp"
#include "counting-new.hpp"

static long out;
NOINLINE void use(char* p, int n) noexcept { for (int i = 0; i < n; ++i) opaque(p)[i] = 1; out += n; }

NOINLINE Job body() {
  { char big[1024]; use(big, 1024); co_await std::suspend_always{}; use(big, 1024); }
  {
    char a[256], b[256], c[256], d[256];
    use(a, 256); use(b, 256); use(c, 256); use(d, 256);
    co_await std::suspend_always{};
    use(a, 256); use(b, 256); use(c, 256); use(d, 256);
  }
}

int main() {
  Job j = body();
  std::size_t size = last_size;
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 4096);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 1024 + 64);
  std::puts("ok");
}
