// An owner outside a `try` block forbids a longjmp from within it, also from a call that inlining has made an invoke.
// An owner that is made only after the block does not.
// elided: child in owned_before
// allocated: child in owned_after: by longjmp
#include <csetjmp>
#include <utility>

#include "coroutines.hpp"

static Generator child() { co_yield 1; }

static std::jmp_buf buffer;
static std::coroutine_handle<> kept;
static void (*volatile keep)(std::coroutine_handle<>, bool) = [](std::coroutine_handle<> h, bool jumps) {
  kept = h;
  if (jumps) std::longjmp(buffer, 1);
};
static void pass_on(std::coroutine_handle<> h, bool jumps) { keep(h, jumps); }

NOINLINE static long owned_before() {
  Generator owner = child();
  try {
    pass_on(owner.h, false);
  } catch (...) {
    return 0;
  }
  return owner.next() ? owner.value() : 0;
}

NOINLINE static void owned_after() noexcept {
  auto handle = [] {
    Generator made = child();
    return std::exchange(made.h, nullptr);
  }();
  try {
    pass_on(handle, true);
  } catch (...) {
  }
  Generator owner(handle);
}

int main() {
  CHECK(owned_before() == 1);
  if (!setjmp(buffer)) owned_after();
  kept.resume();
  CHECK(!kept.done());
  kept.destroy();
  std::puts("ok");
}
