// A function that takes much stack for a moment must not leave a hot coroutine with it: in a loop that catches its
// exceptions, or in a recursion.
// flags:
// flags: -DLOCAL=alignas(4096)
// targets: x86_64
#include "room.hpp"

// Only a file with other code has room for helpers.
void other_code(void (*call)(...) noexcept) { TEN(TEN(TEN(call(0, 0, 0, 0, 0, 0, 0);))) }

NOINLINE void use(char* bytes, bool fails) {
  *opaque(bytes) = 1;
  if (fails) throw 1;
}

void scratch(std::size_t size, bool fails) {
#ifdef LOCAL
  LOCAL char bytes[64];
#else
  char* bytes = static_cast<char*>(__builtin_alloca(size));
#endif
  TEN(use(bytes, fails); use(bytes, fails);)
}

static long caught, levels;

NOINLINE Job catching(long turns) {
  while (turns--)
    try { scratch(opaque(1024), true); } catch (int) { ++caught; }
  co_return;
}

NOINLINE Job descending(int depth) {
  scratch(60'000, false);
  ++levels;
  if (depth) descending(depth - 1).h.destroy();
  co_return;
}

int main() {
  for (int round = 0; round < opaque(2); ++round) catching(20'000).h.destroy();
  descending(opaque(5'000)).h.destroy();
  CHECK(caught == 40'000 && levels == 5'001);
  std::puts("ok");
}
