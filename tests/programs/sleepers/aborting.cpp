// Of three workers one calls `abort`, after which nothing uses its frame, so that debug information loses it.
#include "stopping.hpp"

NOINLINE Task worker(long number) {
  co_await Park{};  // worker
  stop();
  if (opaque(number) == 2) std::abort();  // abort
  co_return number;
}
NOINLINE Detached boss(long number) {
  co_await worker(number);  // boss
}

int main() {
  for (long number = 0; number < 3; ++number) boss(number);
  parked.resume();
}
