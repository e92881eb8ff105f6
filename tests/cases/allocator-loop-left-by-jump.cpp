// The frames that a loop makes are freed also if it is left by longjmp or past a handler that does not
// match, or runs after the end of a coroutine.
// flags: -Wl,--wrap=malloc,--wrap=free
#include <csetjmp>

#include "counting-malloc.hpp"
#include "coroutines.hpp"
#include "eager.hpp"

static std::jmp_buf target;
NOINLINE static void jump_if(bool jumps) noexcept { if (jumps) std::longjmp(target, 1); }
NOINLINE static void throw_if(bool throws) { if (throws) throw 1.5; }

NOINLINE static void left_early(long jump_at, long throw_at) {
  for (long i = 0; i < opaque(9); ++i) {
    square(i, opaque(false));
    jump_if(i == jump_at);
    try { throw_if(i == throw_at); } catch (int) {}
  }
}

NOINLINE static Job rolled_back() {
  for (volatile long i = 0; i < opaque(5); i = i + 1) {
    if (setjmp(target)) continue;
    square(i, i == 2);
    jump_if(i == 2);
  }
  co_return;
}

struct Converted {
  struct Proxy {
    __attribute__((always_inline)) operator Converted() {
      for (long i = 0; i < opaque(4); ++i) square(i, opaque(false));
      return {};
    }
  };
  struct promise_type {
    Proxy get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
NOINLINE static Converted converted() { co_await Park{}; }

int main() {
  if (!setjmp(target)) left_early(3, -1);
  try { left_early(-1, 3); } catch (double) {}
  CHECK(live_blocks() == 0);

  squares = 0;
  rolled_back().h.destroy();
  CHECK(live_blocks() == 1);
  unpark();
  CHECK(squares == 30 && live_blocks() == 0);

  converted();
  unpark();
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
