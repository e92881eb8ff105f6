// When a loop is rotated, the address of a local may be taken in the first turn of its scope alone.
// It must stay good in the later turns, whatever the stack depth they are resumed at.
#include <cstring>
#include <initializer_list>

#include "coroutines.hpp"

static int turn;
__attribute__((weak)) void pause_briefly() noexcept {}
NOINLINE static bool fill(std::uintptr_t address) {
  std::memset(reinterpret_cast<void*>(address), 7, 64);
  return ++turn < 4;
}
NOINLINE static std::uintptr_t round_up(char* p, std::uintptr_t step) {
  return (reinterpret_cast<std::uintptr_t>(p) + step - 1) & -step;
}

static Job masked(std::uintptr_t step) {
  for (;;) {
    {
      char buffer[256];
      pause_briefly();
      if (!fill((reinterpret_cast<std::uintptr_t>(buffer) + step - 1) & -step)) break;
    }
    co_await std::suspend_always{};
    pause_briefly();
  }
}

static Job by_pure_call(std::uintptr_t step) {
  for (;;) {
    {
      char buffer[256];
      pause_briefly();
      if (!fill(round_up(buffer, step))) break;
    }
    co_await std::suspend_always{};
    pause_briefly();
  }
}

static bool fill_scratch(std::uintptr_t step) {
  char buffer[256];
  pause_briefly();
  return fill((reinterpret_cast<std::uintptr_t>(buffer) + step - 1) / step * step);
}

static Job in_callee(std::uintptr_t step) {
  while (fill_scratch(step)) {
    co_await std::suspend_always{};
    pause_briefly();
  }
}

int main() {
  for (auto start : {masked, by_pure_call, in_callee}) {
    turn = 0;
    Job job = opaque(start)(opaque(32));
    while (!job.h.done()) resume_deeper(job.h);
    job.h.destroy();
    CHECK(turn == 4);
  }
  std::puts("ok");
}
