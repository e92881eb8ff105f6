// The address of an element of a child's array is the same in each turn, so LLVM computes it before the loop, outside
// the scope of the frame. A read through it must still see what the child has stored.
// fused: child in parent
#include "owners.hpp"
#include "room.hpp"

static Task child(long n, long index) {
  long table[4] = {n, n + 1, n * 3, n * 5};
  if (n == 7) co_await Park{};
  co_return table[index];
}
NOINLINE static Task parent(long turns, long index) {
  long sum = 0;
  for (long n = 0; n < turns; ++n) sum += co_await child(n, index);
  co_return sum;
}

int main() {
  Task task = parent(opaque(10L), opaque(2L));
  task.h.resume();
  unpark();
  CHECK(task.h.done() && task.await_resume() == 135);
  std::puts("ok");
}
