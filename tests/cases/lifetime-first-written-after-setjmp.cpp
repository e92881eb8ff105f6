// A volatile local that is first written between setjmp and longjmp keeps its value across a later suspend.
#include <csetjmp>

#include "coroutines.hpp"

static std::jmp_buf on_error;
NOINLINE static void parse() { if (opaque(true)) std::longjmp(on_error, 1); }

static long seen;
NOINLINE static Job job() {
  volatile long stage;
  if (setjmp(on_error)) {
    co_await std::suspend_always{};
    seen = stage;
    co_return;
  }
  stage = 1234;
  parse();
}

int main() {
  Job running = job();
  resume_deeper(running.h);
  running.h.destroy();
  CHECK(seen == 1234);
  std::puts("ok");
}
