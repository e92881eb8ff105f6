// An exception that leaves an awaited child goes to whoever called resume(). The parent stays
// suspended, and its handlers do not run.
// fused: child in parent
#include <string>

#include "coroutines.hpp"

static std::string trace;
static RethrowingTask child() { if (opaque(true)) throw 1; co_return; }
static RethrowingTask parent() {
  try { co_await child(); } catch (int) { trace += "parent"; }
}

int main() {
  RethrowingTask task = parent();
  try { task.h.resume(); } catch (int) { trace += "resumer"; }
  if (trace != "resumer" || task.h.done()) return 1;
  std::puts("ok");
}
