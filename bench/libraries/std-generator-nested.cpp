// A std::generator that loops over other generators, as a flat-map does.
// packages: toolchain
// flags: -std=c++23
#include "../workload.hpp"
#include <generator>

std::generator<u64> digits(u64 number) {
  for (; number; number /= 10) co_yield number % 10;
}
std::generator<u64> neighbours(u64 cell) {
  co_yield cell - 1;
  co_yield cell + 1;
  co_yield cell * 2;
}
std::generator<u64> all_digits(u64 cells) {
  for (u64 cell = 1; cell < cells; ++cell)
    for (u64 next : neighbours(cell))
      for (u64 digit : digits(next)) co_yield digit;
}

int main() {
  u64 sum = 0;
  for (u64 digit : all_digits(opaque(1'500'000))) sum = sum * 3 + digit;
  std::printf("%lu\n", sum);
}
