// A child resumes its parent, which would destroy the child as it runs.
// verify says: in 'parent(long)': the coroutine was resumed while a child ran in its place
#include "coroutines.hpp"

static std::coroutine_handle<> root;
static bool is_second_run;

NOINLINE static void wake() noexcept {
  is_second_run = true;
  opaque(root).resume();
}
static Task child(long n) {
  if (n == 0) wake();
  co_return n;
}
NOINLINE static LazyJob parent(long n) {
  if (opaque(is_second_run)) co_return;
  for (long i = 0; i < n; ++i) co_await child(i); // stops here
}

int main() {
  root = parent(opaque(2L)).h;
  root.resume();
  std::puts("ok");
}
