// A coroutine that is never resumed has a resume function with nothing to do. The function that the
// linker puts next can still catch an exception.
// flags: -ffunction-sections
#include "coroutines.hpp"

int caught;
struct Guard {
  [[gnu::always_inline]] ~Guard() { try { throw 1; } catch (int) { ++caught; } }
};
void earlier() noexcept { Guard guard; }
NOINLINE Job never_waits(Guard) { std::fflush(stdout); co_return; }

int main() {
  never_waits({}).h.destroy();
  CHECK(caught == 2);
  std::puts("ok");
}
