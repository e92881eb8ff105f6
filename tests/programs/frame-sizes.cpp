// Prints the size that each of two coroutines asks of operator new.
#include "coroutines.hpp"
#include "counting-new.hpp"

NOINLINE Job large() {
  struct { long words[40]; } buffer;
  opaque(&buffer)->words[0] = 1;
  co_await std::suspend_always{};
  CHECK(opaque(&buffer)->words[0] == 1);
}

NOINLINE Job small() { co_return; }

int main() {
  large().h.destroy();
  std::printf("%zu\n", last_size);
  small().h.destroy();
  std::printf("%zu\n", last_size);
}
