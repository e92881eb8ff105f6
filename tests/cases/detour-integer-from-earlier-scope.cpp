// LLVM makes a tagged integer from a local's address in one scope, and uses it again in the next, which lies in the
// child's detour. It must lead to the local that the detour fills.
#include "room.hpp"

NOINLINE long peek(std::uintptr_t tagged) noexcept { return *reinterpret_cast<long*>(tagged - 1); }
NOINLINE static long look(std::uintptr_t tagged) noexcept { return peek(opaque(tagged)); }

static Task child(long n) {
  long sum = 0;
  for (int turn = 0; turn < 2; ++turn) {
    if (turn == 1 && sum % 4 != 3) break;
    long value = n + 100 * turn;
    auto address = reinterpret_cast<std::uintptr_t>(&value) | 1;
    sum += turn == 0 ? peek(address) : look(address);
  }
  co_return sum;
}
static Task parent(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) {
    Task named = child(i);
    sum += co_await named;
    if (sum < 0) co_await std::suspend_always{};
  }
  co_return sum;
}

int main() {
  CHECK(opaque(parent)(opaque(4)).run() == 6 + 103);
  std::puts("ok");
}
