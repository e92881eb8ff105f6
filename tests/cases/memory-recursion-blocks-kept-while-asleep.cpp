// The frames of a recursion that is over do not stay allocated while its outermost coroutine sleeps.
// allocated: descend in descend
#include "coroutines.hpp"
#include "measuring-new.hpp"

static RethrowingTask descend(int depth, bool sleeps) {
  if (depth) co_await descend(depth - 1, false);
  if (sleeps) co_await std::suspend_always{};
}

constexpr std::size_t count = 500;
static RethrowingTask* sleepers[count];

int main() {
  for (auto& task : sleepers) (task = new RethrowingTask(descend(1000, true)))->h.resume();
  CHECK(peak_heap() < count * 1024);
  for (auto task : sleepers) delete task;
  std::puts("ok");
}
