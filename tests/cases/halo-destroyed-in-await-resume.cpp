// A child that its awaiter destroys in await_resume, or else in its destructor, never outlives
// the co_await. Bound: 1 allocation, for the root.
// fused: leaf in root
#include "coroutines.hpp"
#include "counting-new.hpp"

struct Consume {
  Task task;
  explicit Consume(Task&& t) noexcept : task(static_cast<Task&&>(t)) {}
  bool await_ready() noexcept { return false; }
  auto await_suspend(std::coroutine_handle<> p) noexcept { return task.await_suspend(p); }
  long await_resume() noexcept { long v = task.await_resume(); task.h.destroy(); task.h = {}; return v; }
};
static Task leaf(long i) { co_return i; }
NOINLINE Task root(long n) { co_return co_await Consume(leaf(n)) + 1; }

int main() {
  CHECK(root(opaque(10L)).run() == 11);
  at_most("allocations", allocations, 1);
  std::puts("ok");
}
