// If a helper's local has the address that it had in the last call, then what was recorded then is still its address.
#include "coroutines.hpp"

static std::uintptr_t bound;
NOINLINE static void bind(long* cell) { bound = reinterpret_cast<std::uintptr_t>(cell); }
NOINLINE static void check(long* cell) { CHECK(bound == reinterpret_cast<std::uintptr_t>(cell)); }

static void step(std::uintptr_t& last) {
  long cell = 0;
  if (last != reinterpret_cast<std::uintptr_t>(&cell)) bind(&cell);
  last = reinterpret_cast<std::uintptr_t>(&cell);
  check(&cell);
}

NOINLINE static Job job(int turns) {
  std::uintptr_t last = 0;
  for (int turn = 0; turn < turns; ++turn) {
    step(last);
    co_await std::suspend_always{};
  }
}

int main() {
  Job running = job(opaque(3));
  while (!running.h.done()) resume_deeper(running.h);
  running.h.destroy();
  std::puts("ok");
}
