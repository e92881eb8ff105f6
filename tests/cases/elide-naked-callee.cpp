// A naked function uses its parameters without saying so.
// targets: x86_64
// elided: numbers in main
#include "coroutines.hpp"

__attribute__((naked, noinline)) static void set_to_seven(long*) { asm("movq $7, (%rdi); ret"); }
static Generator numbers() {
  co_yield 0;
}
int main() {
  Generator g = numbers();
  set_to_seven(&g.h.promise().value);
  CHECK(g.value() == 7);
  std::puts("ok");
}
