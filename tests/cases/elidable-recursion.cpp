// Self-recursive and mutually recursive elidable tasks must compile and compute the right values.
// elided: even in odd
// allocated: fib in fib
// flags: -DELIDABLE
#include "coroutines.hpp"

Task fib(int n) { if (n < 2) co_return n; long a = co_await fib(n - 1); co_return a + co_await fib(n - 2); }
Task odd(int n);
Task even(int n) { if (!n) co_return 1; co_return co_await odd(n - 1); }
Task odd(int n) { if (!n) co_return 0; co_return co_await even(n - 1); }

int main() {
  CHECK(fib(opaque(12)).run() == 144);
  CHECK(even(opaque(10)).run() == 1 && even(opaque(7)).run() == 0);
  std::puts("ok");
}
