// The first call makes no copy on the stack of a parameter that is passed in memory.
#include "coroutines.hpp"

struct Large { char bytes[64 << 10]; };
static Large argument;
static std::uintptr_t inside;

NOINLINE static std::uintptr_t stack_position() {
  return opaque(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
}

NOINLINE static Job body(Large large) {
  inside = stack_position();
  large.bytes[opaque(1)] = 2;
  co_await std::suspend_always{};
  CHECK(large.bytes[opaque(0)] == 1 && large.bytes[opaque(1)] == 2);
}

NOINLINE static Job start() { return opaque(body)(argument); }

int main() {
  argument.bytes[0] = 1;
  std::uintptr_t outside = stack_position();
  Job job = start();
  resume_deeper(job.h);
  CHECK(job.h.done() && argument.bytes[1] == 0);
  job.h.destroy();
  // Unoptimised, the caller has two copies of its own.
  CHECK(outside - inside < 2 * sizeof(Large) + 4096);
  at_most("stack bytes", outside - inside, sizeof(Large) + 4096);
  std::puts("ok");
}
