// A parent that loops for ever does not carry the 3 KB frame of a child that it may never run.
// allocated: dump_state in connection: a parent that waits while it is not alive
#include "coroutines.hpp"
#include "measuring-new.hpp"

static RethrowingTask dump_state() {
  char text[3000];
  opaque(+text)[0] = 1;
  co_await std::suspend_always{};
  CHECK(opaque(+text)[0] == 1);
}
static RethrowingTask connection() {
  if (opaque(false)) co_await dump_state();
  for (;;) {
    co_await std::suspend_always{};
    if (opaque(false)) throw 1;
  }
}

constexpr std::size_t count = 1000;
static RethrowingTask* sleepers[count];

int main() {
  for (auto& task : sleepers) (task = new RethrowingTask(connection()))->h.resume();
  CHECK(peak_heap() < count * 800);
  for (auto task : sleepers) delete task;
  std::puts("ok");
}
