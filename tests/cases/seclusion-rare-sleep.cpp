// A fused child is kept in values, and must be whole in memory when it does sleep: in any turn, at either of two
// suspends, to be resumed or destroyed. Other code may then change it through a pointer that it has given out.
// secluded: child in parent
#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

static long* lent;
static Task child(long n, long when) {
  NoteAtExit local{char('a' + n)};
  long cell = n * 3;
  double half = n * 0.5;
  if (when == 2 * n) lent = &cell, co_await Park{};
  cell += 1;
  if (when == 2 * n + 1) lent = &cell, co_await Park{};
  co_return cell + long(half * 2);
}
NOINLINE static Task parent(long turns, long when) {
  long sum = 0;
  for (long n = 0; n < turns; ++n) sum += co_await child(n, when);
  co_return sum;
}

int main() {
  CHECK(parent(opaque(3L), opaque(-1L)).run() == 15 && traced("abc"));
  for (long when = 0; when < 6; ++when) {
    Task task = parent(opaque(3L), opaque(when));
    task.h.resume();
    scrub_stack();
    CHECK(*lent == when / 2 * 3 + when % 2);
    *lent += 100;
    unpark();
    CHECK(task.h.done() && task.await_resume() == 115 && traced("abc"));
  }
  parent(opaque(3L), opaque(3L)).h.resume();
  CHECK(traced("ab") && live_blocks() == 0);
  std::puts("ok");
}
