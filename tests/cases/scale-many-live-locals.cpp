// Compile time should grow linearly with the number of locals that stay alive over later
// suspends. Define GROUPS as 1, 2, 4 or 8 for 64 to 512 locals and suspends.
#include "coroutines.hpp"

#ifndef GROUPS
#define GROUPS 1
#endif
static long out;
struct Local { NOINLINE Local() { opaque(this); } NOINLINE ~Local() { ++out; opaque(this); } long v[2]; };
#define JOIN(a, b) a##b
#define NAME(n) JOIN(local, n)
#define S1 Local NAME(__COUNTER__); co_await std::suspend_always{};
#define S4 S1 S1 S1 S1
#define S16 S4 S4 S4 S4
#define S64 S16 S16 S16 S16
NOINLINE Job body() {
  S64
#if GROUPS >= 2
  S64
#endif
#if GROUPS >= 4
  S64 S64
#endif
#if GROUPS >= 8
  S64 S64 S64 S64
#endif
}

int main() {
  Job j = body();
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 64 * GROUPS);
  std::puts("ok");
}
