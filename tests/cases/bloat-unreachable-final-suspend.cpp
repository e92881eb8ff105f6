// The final awaiter takes no room, even unoptimised, if only a call that cannot throw could lead to it.
// except: windows
#include "coroutines.hpp"
#include "counting-new.hpp"

struct Large : std::suspend_always {
  char bytes[256];
  void await_suspend(std::coroutine_handle<>) noexcept { opaque(bytes)[0] = 1; }
};

static int turns;
// Clang learns that it cannot throw only after it has emitted the caller.
static void count();

static BasicJob<std::suspend_never, Large> endless() {
  for (;;) {
    count();
    co_await std::suspend_always{};
  }
}

BasicJob<std::suspend_never, Large> (*start)() = endless;
static void count() { ++turns; }

int main() {
  auto job = opaque(start)();
  CHECK(last_size < sizeof(Large));
  resume_deeper(job.h);
  job.h.destroy();
  CHECK(turns == 2);
  std::puts("ok");
}
