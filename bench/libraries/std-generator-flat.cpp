// Short std::generator sequences, each drained by a plain loop.
// packages: toolchain
// flags: -std=c++23
#include "../workload.hpp"
#include <generator>

std::generator<u64> hashes(u64 from, u64 n) {
  for (u64 i = 0; i < n; ++i) co_yield mix(from + i);
}

int main() {
  u64 sum = 0;
  for (u64 round = 0; round < 3'000'000; ++round)
    for (u64 x : hashes(round, opaque(24))) sum = sum * 3 + x;
  std::printf("%lu\n", sum);
}
