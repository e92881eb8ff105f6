// Four children run one after another, each destroyed and then forgotten in await_resume.
// Bound: the parent's frame has room for one of them, not for four.
// elided: child in parent
// flags: -DELIDABLE
#define BOUNDS_FOR_LINUX
#include "counting-new.hpp"
#include "forgetting-task.hpp"

static int reads;
static ForgettingTask child() {
  char packet[1024];
  opaque(+packet)[0] = 1;
  co_await Read{};
  reads += opaque(+packet)[0];
}
NOINLINE ForgettingTask parent() { co_await child(); co_await child(); co_await child(); co_await child(); }

int main() {
  ForgettingTask task = parent();
  std::size_t size = *opaque(&last_size);
  for (task.h.resume(); !task.h.done();) reader.resume();
  CHECK(reads == 4 && size > 0);
  at_most("frame bytes", size, 1024 + 256);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
