// A task that awaits itself a million levels deep must run in a constant amount of native stack.
#include "coroutines.hpp"

Task depth(long n) {
  if (n == 0) co_return 0;
  co_return 1 + co_await depth(n - 1);
}

int main() {
  CHECK(depth(opaque(1'000'000)).run() == 1'000'000);
  std::puts("ok");
}
