// A local whose address escaped must stay in the frame even though the coroutine
// never leaves its scope normally or mentions it again.
#include "coroutines.hpp"

static int* published;
struct Forever : std::suspend_always {
  void await_resume() noexcept { std::abort(); }
};
NOINLINE Job body() {
  int local = 1234;
  published = &local;
  co_await Forever{};
}

int main() {
  Job j = body();
  scrub_stack();
  CHECK(*published == 1234);
  j.h.destroy();
  std::puts("ok");
}
