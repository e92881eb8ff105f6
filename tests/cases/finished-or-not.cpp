// One destroy serves a frame in any state: a finished one has only its parameter left to destroy,
// and any other also the locals that are alive where it is suspended.
// fused when finished: nested in in_function
// fused: nested in in_coroutine
#include "owners.hpp"
#include "trace.hpp"

NOINLINE static void note_outside(char event) noexcept { note(opaque(event)); }
struct Noted {
  char event;
  explicit Noted(char e) : event(e) {}
  Noted(Noted&& o) noexcept : event(std::exchange(o.event, 0)) {}
  ~Noted() { if (event) note_outside(event); }
};

// The events are hidden, so that the destroy function is too large to be inlined whole.
static Generator nested(Noted) {
  Noted a(opaque('a'));
  co_yield 1;
  Noted b(opaque('b'));
  co_yield 2;
  Noted c(opaque('c'));
  co_yield 3;
  Noted d(opaque('d'));
  co_yield 4;
  Noted e(opaque('e'));
  co_yield 5;
  note_outside('!');
}

NOINLINE static void advance(std::coroutine_handle<> h, long steps) noexcept { while (steps--) opaque(h).resume(); }

// Here the frame is on the heap, and in the coroutine below it is embedded.
NOINLINE static void in_function(long n) {
  for (long steps = 0; steps < n; ++steps) advance(nested(Noted('p')).h, steps);
}
NOINLINE static Task in_coroutine(long n) {
  for (long steps = 0; steps < n; ++steps) {
    Generator g = nested(Noted('p'));
    for (long i = 0; i < steps; ++i) {
      g.next();
      co_await std::suspend_always{};
    }
  }
  co_return 0;
}

int main() {
  const char* expected = "p" "ap" "bap" "cbap" "dcbap" "edcbap" "!edcbap";
  in_function(opaque(7));
  CHECK(traced(expected));
  for (Task task = in_coroutine(opaque(7)); !task.h.done();) {
    task.h.resume();
    at_most("blocks", live_blocks(), 1);
  }
  CHECK(traced(expected) && live_blocks() == 0);
  std::puts("ok");
}
