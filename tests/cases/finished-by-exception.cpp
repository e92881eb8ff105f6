// A frame that an exception has left is done, but not at its final suspend. Destroying it still
// destroys its parameter once, and none of the locals that have been unwound.
// fused: child in loop
// fused when finished: child in loop
#include "owners.hpp"
#include "trace.hpp"

NOINLINE static void note_outside(char event) noexcept { note(opaque(event)); }
struct Noted {
  char event;
  explicit Noted(char e) : event(opaque(e)) {}
  Noted(Noted&& o) noexcept : event(std::exchange(o.event, 0)) {}
  ~Noted() { if (event) note_outside(event); }
};

static RethrowingTask child(Noted, bool throws) {
  Noted a('a');
  co_await Park{};
  Noted b('b');
  co_await Park{};
  Noted c('c');
  co_await Park{};
  Noted d('d');
  co_await Park{};
  if (throws) throw 7;
}

NOINLINE static void loop(long n) {
  for (long i = 0; i < n; ++i) {
    RethrowingTask task = child(Noted('p'), i == 1);
    try {
      for (task.h.resume(); !task.h.done();) unpark();
    } catch (int) {
      note('!');
    }
  }
}

int main() {
  loop(opaque(3));
  CHECK(traced("dcbap" "dcba!p" "dcbap") && live_blocks() == 0);
  std::puts("ok");
}
