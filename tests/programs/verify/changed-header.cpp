// The program puts a function of its own into the header of a frame that the compiler made.
// verify says: in 'first()': a handle does not lead to the coroutine 'numbers()' that was made for it
#include "coroutines.hpp"

static Generator numbers() { co_yield 1; }

static void ignore(void*) {}
NOINLINE static void replace_destroy(void* frame) noexcept { static_cast<void (**)(void*)>(opaque(frame))[1] = ignore; }

NOINLINE static long first() {
  Generator g = numbers();
  replace_destroy(g.h.address());
  g.h.resume();  // stops here
  return g.value();
}

int main() { std::printf("%ld\n", first()); }
