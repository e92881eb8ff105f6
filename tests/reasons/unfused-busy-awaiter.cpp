// not fused: also runs unknown or atomic code
// help: move that code to await_ready
#include "reasons.hpp"

static Task child() { co_return 1; }
long awaits;
struct Counted {
  Task task;
  void count() noexcept { __atomic_add_fetch(&awaits, 1, __ATOMIC_SEQ_CST); }  // note
#ifdef ADVISED
  bool await_ready() noexcept { return count(), false; }
  auto await_suspend(std::coroutine_handle<> h) noexcept { return task.await_suspend(h); }
#else
  bool await_ready() noexcept { return false; }
  auto await_suspend(std::coroutine_handle<> h) noexcept { return count(), task.await_suspend(h); }
#endif
  long await_resume() noexcept { return task.await_resume(); }
};
NOINLINE static Task parent() {
  co_return co_await Counted{child()};
}
void caller() {
  parent().run();
}
