// await_resume destroys the child and only then clears the handle. destroy() is not noexcept, but this
// child's cannot throw, so the awaiter's destructor never destroys it again. Bound: 1 allocation, for the root.
// elided: child in parent
// flags:
// flags: -Os -DBOUNDS_FOR_SIZE
#define BOUNDS_FOR_LINUX
// On some 32-bit targets it is not elided at -Os.
#if __SIZEOF_POINTER__ == 4
#undef BOUNDS_FOR_SIZE
#endif
#include "counting-new.hpp"
#include "forgetting-task.hpp"

static int reads;
static ForgettingTask child() {
  char packet[32];
  opaque(+packet)[0] = 1;
  co_await Read{};
  reads += opaque(+packet)[0];
}
NOINLINE ForgettingTask parent() { co_await child(); co_await child(); co_await child(); co_await child(); }

int main() {
  ForgettingTask task = parent();
  for (task.h.resume(); !task.h.done();) reader.resume();
  CHECK(reads == 4);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
