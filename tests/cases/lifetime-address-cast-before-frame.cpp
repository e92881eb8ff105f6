// A loop that clears a buffer up to a pointer clears just that, also when the optimiser takes the buffer's address ahead of the frame.
#include "coroutines.hpp"

NOINLINE static char* fill(char* bytes) {
  for (int index = 0; index < 64; ++index) opaque(bytes)[index] = 1;
  return opaque(bytes + 16);
}

NOINLINE static Job job(int kind) {
  switch (kind) {
  case 0:
    char bytes[64];
    for (char *next = bytes, *end = fill(bytes); next != end; ++next) *next = 0;
    co_await std::suspend_always{};
    CHECK(bytes[15] == 0 && bytes[16] == 1);
    break;
  default:
    break;
  }
}

int main() {
  Job running = job(opaque(0));
  running.h.resume(), running.h.destroy();
  std::puts("ok");
}
