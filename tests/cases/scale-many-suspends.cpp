// Compile time should grow linearly with the number of suspends that each hold a local
// with a destructor. Define GROUPS as 1, 2, 4 or 8 for 128 to 1024 suspends.
#include "coroutines.hpp"

#ifndef GROUPS
#define GROUPS 1
#endif
static long out;
struct Local { NOINLINE Local() { opaque(this); } NOINLINE ~Local() { ++out; opaque(this); } long v[2]; };
#define S1 { Local l; co_await std::suspend_always{}; }
#define S4 S1 S1 S1 S1
#define S32 S4 S4 S4 S4 S4 S4 S4 S4
#define S128 S32 S32 S32 S32
NOINLINE Job body() {
  S128
#if GROUPS >= 2
  S128
#endif
#if GROUPS >= 4
  S128 S128
#endif
#if GROUPS >= 8
  S128 S128 S128 S128
#endif
}

int main() {
  Job j = body();
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(out == 128 * GROUPS);
  std::puts("ok");
}
