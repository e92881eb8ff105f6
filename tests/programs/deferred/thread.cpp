// A call that tells threads apart stays ahead of a suspend, though only the link sees that it accesses no memory.
#include "coroutines.hpp"

pthread_t this_thread() noexcept;

#ifdef CALLEE
pthread_t this_thread() noexcept { return pthread_self(); }
#else
static pthread_t seen;

NOINLINE static Job body() {
  pthread_t first = this_thread();
  co_await std::suspend_always{};
  seen = first;
}

int main() {
  auto h = body().h;
  resume_elsewhere(h);
  h.destroy();
  CHECK(seen == pthread_self());
  std::puts("ok");
}
#endif
