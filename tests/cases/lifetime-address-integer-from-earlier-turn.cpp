// An address that one turn of a loop keeps as an integer is the same integer in the next turn.
#include "coroutines.hpp"

static std::uintptr_t registered;
NOINLINE static void enter(std::uintptr_t key) { registered = key; }
NOINLINE static void leave(std::uintptr_t key) { CHECK(key == registered); }

NOINLINE static Job job(int turns) {
  std::uintptr_t key;
  for (int turn = 0; turn < turns; ++turn) {
    {
      long cell = turn;
      if (opaque(turn) > 0) leave(key);
      key = reinterpret_cast<std::uintptr_t>(&cell);
      enter(key);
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
