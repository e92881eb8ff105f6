// A trivial_abi parameter is destroyed by the callee after the frame is freed,
// so the original must stay out of the frame and its copy inside it.
#include "coroutines.hpp"

static int alive, sum;
struct [[clang::trivial_abi]] Token {
  int v;
  explicit Token(int x) : v(x) { ++alive; }
  NOINLINE Token(Token&& o) : v(o.v) { o.v = 0; ++alive; opaque(&o); }
  NOINLINE ~Token() { sum += v; --alive; }
};
NOINLINE GuardedJob body(Token t, bool wait) {
  if (wait) co_await std::suspend_always{};
  t.v += 1;
}

int main() {
  body(Token(10), opaque(false));
  body(Token(100), opaque(true)).h.resume();
  CHECK(alive == 0 && sum == 112 && live_frames == 0);
  std::puts("ok");
}
