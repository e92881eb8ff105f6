// Between leaving one owner and entering the next, a handle may be left behind by longjmp.
#include <csetjmp>

#include "owners.hpp"

static std::jmp_buf recovery;
static std::coroutine_handle<Generator::promise_type> pending;
NOINLINE static void may_fail() noexcept { if (opaque(true)) std::longjmp(recovery, 1); }

static auto release(Generator&& g) noexcept { return std::exchange(g.h, {}); }

NOINLINE static void attempt() noexcept {
  auto handle = pending = release(count_from(5));
  may_fail();
  Generator owner(handle);
}

int main() {
  if (setjmp(recovery) == 0) attempt();
  Generator survivor(pending);
  CHECK(pull_last(survivor) == 5);
  std::puts("ok");
}
