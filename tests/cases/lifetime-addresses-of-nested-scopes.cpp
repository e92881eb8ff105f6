// Two locals that are alive together have different addresses, also if one is first used after the other is gone.
#include "coroutines.hpp"

struct Token {};
static std::uintptr_t ids[2];
NOINLINE static void record(int which, const Token& token) { ids[which] = reinterpret_cast<std::uintptr_t>(&token); }

NOINLINE static Job job() {
  Token outer;
  {
    Token inner;
    record(0, inner);
    co_await std::suspend_always{};
  }
  record(1, outer);
  co_await std::suspend_always{};
}

int main() {
  Job running = job();
  running.h.resume(), running.h.resume(), running.h.destroy();
  CHECK(opaque(ids[0]) != opaque(ids[1]));
  std::puts("ok");
}
