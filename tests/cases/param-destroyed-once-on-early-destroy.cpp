// A by-value parameter moved into an awaited callee must fire exactly once,
// wherever the coroutine is destroyed.
// flags: -fno-exceptions
#include "coroutines.hpp"

static int fired;
struct Once {
  bool armed = true;
  Once() = default;
  Once(Once&& o) noexcept : armed(o.armed) { o.armed = false; }
  ~Once() { if (armed) ++fired; }
};
NOINLINE Task inner(Once) { co_await std::suspend_always{}; co_return 1; }
NOINLINE Task outer(Once o) { co_return co_await inner(static_cast<Once&&>(o)); }

int main() {
  { Task t = outer(Once{}); }
  CHECK(fired == 1);
  { Task t = outer(Once{}); t.h.resume(); }
  CHECK(fired == 2);
  std::puts("ok");
}
