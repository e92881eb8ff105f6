// A destroy is inlined for the state that an embedded frame is expected to be in. If other code has moved the frame
// on, or it has not started, the cleanups of its real state run.
// fused when finished: stages in takes_first
// fused when finished: stages in lends
#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

NOINLINE static void note_outside(char event) noexcept { note(opaque(event)); }
struct Noted {
  char event;
  ~Noted() { note_outside(opaque(opaque(opaque(opaque(event))))); }
};

// The events are hidden, and at some length, so that the destroy function is too large to be inlined whole.
static Generator stages() {
  parked = nullptr;
  Noted a{opaque('a')};
  co_await Park{};
  Noted b{opaque('b')};
  co_await Park{};
  Noted c{opaque('c')};
  co_await Park{};
  Noted d{opaque('d')};
  co_await Park{};
  Noted e{opaque('e')};
  co_await Park{};
  note_outside('!');
}

NOINLINE static void takes_first(long turns) {
  while (turns--) stages().next();
}

static void advance(long steps) noexcept { while (steps--) unpark(); }
void (*unknown)(long) noexcept = advance;
NOINLINE static void lends(long turns) {
  for (long steps = 0; steps < turns; ++steps) {
    Generator g = stages();
    if (steps) g.next(), unknown(steps - 1);
    note('|');
  }
}

int main() {
  takes_first(opaque(2L));
  CHECK(traced("aa"));
  lends(opaque(7L));
  CHECK(traced("|" "|a" "|ba" "|cba" "|dcba" "|edcba" "!edcba|") && live_blocks() == 0);
  std::puts("ok");
}
