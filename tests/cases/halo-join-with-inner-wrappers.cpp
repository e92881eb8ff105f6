// The wrappers of a join and the tasks that they own all end with the full expression, so they need no allocation
// even if the tasks sleep. They may finish in either order, or be destroyed with their parent before they have.
// targets: x86_64 aarch64
// elided: fetch in root
// elided: wrap in root
// flags:
// flags: -DNESTED
#include "join.hpp"
#include "poisoning-new.hpp"
#include "room.hpp"
#include "trace.hpp"

static Task fetch(long slot, long key) {
  NoteAtExit local{char('0' + slot)};
  co_await Sleep{{}, slot};
  co_return key * 3;
}
NOINLINE static Task root(long key) { co_return co_await join(fetch(0, key), fetch(1, key + 1)); }

int main() {
  for (int first = 0; first < 2; ++first) {
    Task task = root(opaque(1L));
    task.h.resume();
    at_most("blocks", live_blocks(), 1);
    resume_deeper(sleepers[first]);
    CHECK(!task.h.done());
    sleepers[1 - first].resume();
    CHECK(task.h.done() && task.await_resume() == 9 && traced(first ? "10" : "01"));
  }
  {
    Task abandoned = root(opaque(1L));
    abandoned.h.resume();
    sleepers[0].resume();
    CHECK(traced("0"));
  }
  CHECK(traced("1") && live_blocks() == 0);
  std::puts("ok");
}
