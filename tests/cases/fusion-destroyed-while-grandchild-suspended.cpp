// Destroying a parent at each point where a descendant waits destroys exactly what is alive there,
// innermost first, and frees every frame.
// fused: grandchild in child
// fused: at_once in child
// fused: child in parent
// fused: owning in parent
// fused: grandchild in parent
#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

static Task grandchild(char first, char second) {
  { NoteAtExit local{first}; co_await Park{}; }
  NoteAtExit local{second};
  co_await Park{};
  co_return 1;
}
static Task at_once() { NoteAtExit local{'-'}; co_return 1; }
static Task child() {
  NoteAtExit local{'c'};
  long n = co_await grandchild('1', '2');
  n += co_await at_once();
  Task named = grandchild('3', '4');
  NoteAtExit later{'d'};
  co_return n + co_await named;
}
static Task owning(Task inner) { NoteAtExit local{'o'}; co_return co_await inner; }
static Task parent() {
  NoteAtExit local{'p'};
  Task never_started = grandchild('!', '!');
  long n = co_await child();
  co_return n + co_await owning(grandchild('5', '6'));
}

int main() {
  const char* expected[] = {"|1cp", "1|2cp", "12-|d3cp", "12-3|d4cp", "12-34dc|o5p", "12-34dc5|o6p", "12-34dc56op|"};
  for (int steps = 0; steps < 7; ++steps) {
    {
      Task task = parent();
      task.h.resume();
      for (int i = 0; i < opaque(steps); ++i) unpark();
      CHECK(task.h.done() == (steps == 6));
      note('|');
    }
    CHECK(traced(expected[steps]));
    CHECK(live_blocks() == 0);
  }
  std::puts("ok");
}
