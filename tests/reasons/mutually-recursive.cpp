// allocated: it is recursive
#include "reasons.hpp"

static Task other(long depth);
static Task child(long depth) { co_return depth ? co_await other(depth - 1) : 0; }
NOINLINE static Task other(long depth) { co_return co_await child(depth); }
void caller() {
  other(three).run();
}
