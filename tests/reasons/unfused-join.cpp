// not fused: part of a join
#include "reasons.hpp"

#include "join.hpp"

static Branch child() {
  unknown(nullptr);  // note
  co_return 1;
}
NOINLINE static Task parent() {
  co_return co_await Join(child(), child());
}
void caller() {
  parent().run();
}
