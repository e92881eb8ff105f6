// Exceptions around the cut of a detour: one is thrown and caught in it, one is in flight where a destructor calls
// unknown code, one is being handled there, and one leaves the child and goes past its suspended parent.
// detoured: child in parent
#include <exception>

#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

static void note_or_throw(char event) { if (event == '!') throw 7; note(event); }
void (*unknown)(char) = note_or_throw;
struct Noisy {
  bool is_armed;
  ~Noisy() { if (is_armed) unknown('0' + std::uncaught_exceptions()); }
};

enum Way { Usual, Caught, InFlight, Handled, Escapes };
static RethrowingTask child(Way way) {
  NoteAtExit local{'c'};
  try {
    Noisy noisy{way == InFlight};
    if (way == Caught) unknown('!');
    if (way == InFlight || way == Handled) throw int(way);
  } catch (int code) {
    if (way == Handled) unknown(std::current_exception() ? 'h' : '?');
    note('0' + code);
  }
  if (way == Escapes) unknown('!');
  co_return;
}

NOINLINE static RethrowingTask parent(Way way, long turns) {
  while (turns--) {
    NoteAtExit local{'p'};
    RethrowingTask kept = child(turns ? Usual : way);
    try { co_await kept; } catch (...) { note('?'); }
    co_await std::suspend_always{};
  }
}

static void check(Way way, const char* expected) {
  {
    RethrowingTask task = parent(opaque(way), opaque(2L));
    try {
      while (!task.h.done()) task.h.resume();
    } catch (int code) {
      CHECK(code == 7 && !task.h.done());
      note('e');
    }
  }
  CHECK(traced(expected) && live_blocks() == 0 && !std::current_exception());
}

int main() {
  check(Usual, "cpcp");
  check(Caught, "cp7cp");
  check(InFlight, "cp12cp");
  check(Handled, "cph3cp");
  check(Escapes, "cpcep");
  std::puts("ok");
}
