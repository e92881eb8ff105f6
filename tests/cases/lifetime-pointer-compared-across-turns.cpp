// If a local has the address that it had on the last turn, then what was recorded then is still its address.
// The addresses are compared as pointers, which is implementation-defined once the earlier local is gone.
#include "coroutines.hpp"

static std::uintptr_t bound;
NOINLINE static void bind(void* buffer) { bound = reinterpret_cast<std::uintptr_t>(buffer); }
NOINLINE static void check(void* buffer) { CHECK(bound == reinterpret_cast<std::uintptr_t>(buffer)); }

NOINLINE static Job job(int turns) {
  const void* last = nullptr;
  for (int turn = 0; turn < turns; ++turn) {
    {
      char buffer[64];
      if (last != buffer) bind(buffer), last = buffer;
      check(buffer);
    }
    co_await std::suspend_always{};
  }
}

int main() {
  Job running = job(opaque(3));
  while (!running.h.done()) resume_deeper(running.h);
  running.h.destroy();
  std::puts("ok");
}
