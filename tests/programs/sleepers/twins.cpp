// Two coroutines with the same machine code, which a linker can fold.
#include "stopping.hpp"

NOINLINE Detached left(long apples) {
  co_await Park{};  // left
  opaque(apples);
}
NOINLINE Detached right(long pears) {
  co_await Park{};  // right
  opaque(pears);
}

NOINLINE void inspect(void*& first, std::coroutine_handle<> second) {
  opaque(first), opaque(second.address());
  stop();
}

int main() {
  void* first = left(3).h.address();
  inspect(first, right(4).h);
}
