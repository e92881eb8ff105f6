// Stopped at `checkpoint` and at `inspect`, a debugger must show what the comments say.
#include "coroutines.hpp"

struct Pair { long a, b; };
static long out;
NOINLINE void checkpoint() noexcept { opaque(0); }
NOINLINE void inspect(std::coroutine_handle<> handle) noexcept { opaque(handle.address()); }
__attribute__((weak)) void fill(long* buffer, long value) noexcept { buffer[0] = buffer[3] = value; }

static std::coroutine_handle<> parked;
struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
};

NOINLINE Task inner(long amount) {
  long doubled = opaque(amount * 2), small = opaque(-amount) >> 50;
  Pair pair{opaque(8L), opaque(9L)};
  {
    long first[4];
    fill(first, 11);
    co_await Park{};  // first wait: amount = 7, doubled = 14, small = -1, pair.b = 9, first[3] = 11
    checkpoint();
    out += first[3];
  }
  long second[4];
  fill(second, 22);
  co_await Park{};  // second wait: second[3] = 22, and no `first`
  checkpoint();
  co_return amount + doubled + small + pair.a + pair.b + second[3];
}

NOINLINE Task outer() {
  co_return co_await inner(opaque(7L));  // outer wait
}

#ifdef APART
NOINLINE
#endif
static Generator counter(long from) {
  for (long i = opaque(from);; ++i) co_yield i;  // yield
}

int main() {
  Task task = outer();
  task.h.promise().value = 42;
  task.h.resume();
  for (int wait = 0; wait < 2; ++wait) {
    inspect(parked);
    parked.resume();
  }
  CHECK(task.h.promise().value + out == 70);

  Generator embedded = counter(5);
  embedded.next();
  inspect(embedded.h);
  std::puts("ok");
}
