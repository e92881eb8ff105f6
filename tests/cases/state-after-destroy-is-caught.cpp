// A destructor throws while the coroutine is being destroyed. The body catches that and sleeps again, so it can be resumed.
#include "coroutines.hpp"

static int steps;
struct Objector {
  ~Objector() noexcept(false) { if (opaque(steps) == 0) throw 1; }
};

template <class Job> NOINLINE static Job work() {
  try {
    Objector objector;
    co_await std::suspend_always{};
  } catch (int) {
    ++steps;
  }
  co_await std::suspend_always{};
  ++steps;
}

template <class Job> static void run() {
  steps = 0;
  auto h = work<Job>().h;
  h.destroy();
  CHECK(steps == 1 && !h.done());
  h.resume();
  CHECK(steps == 2);
}

int main() {
  run<GuardedJob>();
  run<BasicJob<std::suspend_never, std::suspend_never>>();
  std::puts("ok");
}
