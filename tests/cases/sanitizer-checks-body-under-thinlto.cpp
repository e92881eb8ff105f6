// AddressSanitizer must check accesses in a coroutine body under ThinLTO, as it does without.
// The read is of valid memory that the program has poisoned by hand.
// flags: -fsanitize=address -flto=thin
#include "coroutines.hpp"

extern "C" void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" void __asan_on_error() { std::puts("ok"); std::fflush(stdout); std::_Exit(0); }

static volatile long out;
NOINLINE Job body(volatile long* p) { co_await std::suspend_always{}; out = *p; }

int main() {
  auto* cell = static_cast<long*>(std::calloc(4, sizeof(long)));
  Job j = body(cell);
  __asan_poison_memory_region(cell, 4 * sizeof(long));
  j.h.resume();
  std::puts("the poisoned read was not reported");
  std::fflush(stdout);
  std::_Exit(1);
}
