// Half a million chains of two.
#include "stopping.hpp"

NOINLINE Task reader() {
  co_await Park{};  // reader
  co_return 1;
}
NOINLINE Detached connection() {
  co_await reader();  // connection
}

int main() {
  for (int i = 0; i < 500'000; ++i) connection();
  stop();
}
