// allocated: it is recursive
#include "reasons.hpp"

static Task child(long depth) { co_return depth ? co_await child(depth - 1) : 0; }
void caller() {
  child(three).run();
}
