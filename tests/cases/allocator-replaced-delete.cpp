// A replaced operator delete runs whole for each block, also when it is inlined.
#include "coroutines.hpp"

static long bytes;
NOINLINE void* operator new(std::size_t n) { bytes += n; return std::malloc(n); }
NOINLINE void operator delete(void* p) noexcept { std::free(p); }
void operator delete(void* p, std::size_t n) noexcept { bytes -= n; operator delete(p); }

static std::coroutine_handle<> waiting;
struct Wait : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { waiting = h; }
};
static BasicJob<std::suspend_never, std::suspend_never> fire(bool waits) { if (waits) co_await Wait{}; }

NOINLINE static Job loop() {
  for (long i = 0; i < opaque(5); ++i) fire(opaque(false));
  co_return;
}

int main() {
  loop().h.destroy();
  CHECK(*opaque(&bytes) == 0);
  std::puts("ok");
}
