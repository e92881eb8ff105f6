// LLVM works out the address of an element in one scope of a local, and uses it again in the next, which lies in the
// child's detour. It must lead to the array that the detour fills.
#include "room.hpp"

NOINLINE static void log_retry() noexcept { opaque(0); }

static Task child(long n, long index) {
  long sum = 0;
  for (int turn = 0; turn < 2; ++turn) {
    if (turn == 1) {
      if (sum % 4 != 3) break;
      log_retry();
    }
    long table[4];
    for (int i = 0; i < 4; ++i) table[i] = n + i + 100 * turn;
    sum += table[index];
  }
  co_return sum;
}
static Task parent(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) {
    Task named = child(i, opaque(2));
    sum += co_await named;
    if (sum < 0) co_await std::suspend_always{};
  }
  co_return sum;
}

int main() {
  CHECK(opaque(parent)(opaque(4)).run() == 14 + 103);
  std::puts("ok");
}
