// The exception in a fused child's promise is released once, whether the parent rethrows it or drops it, and whether
// or not the child has slept first.
// secluded: child in parent
// Wine destroys copies of an exception that it has not constructed.
// except: windows
#include "forgetting-task.hpp"
#include "poisoning-new.hpp"
#include "room.hpp"
#include "trace.hpp"

static int live_errors;
struct Error {
  Error() { ++live_errors; }
  Error(const Error&) { ++live_errors; }
  ~Error() { --live_errors; }
};

static ForgettingTask child(long n) {
  if (n & 4) co_await Read{};
  if (n & 1) throw Error();
}

struct Ignore : ForgettingTask::Awaiter {
  bool ignores;
  Ignore(ForgettingTask&& task, bool ignores) : Awaiter{std::exchange(task.h, nullptr)}, ignores(ignores) {}
  void await_resume() { if (!ignores) Awaiter::await_resume(); }
};
NOINLINE static Task parent(long turns) {
  for (long n = 0; n < turns; ++n) {
    try {
      co_await Ignore(child(n), n & 2);
      note('.');
    } catch (Error&) { note('0' + live_errors); }
    note('0' + live_errors);
  }
  co_return 0;
}

int main() {
  {
    Task task = parent(opaque(8L));
    for (task.h.resume(); !task.h.done();) scrub_stack(), reader.resume();
  }
  CHECK(traced(".010.0.0" ".010.0.0") && live_blocks() == 0);
  std::puts("ok");
}
