#include "../../workload.hpp"

int main() {
  u64 sum = 0;
  for (u64 round = 0; round < 3'000'000; ++round)
    for (u64 i = 0, n = opaque(16); i < n; ++i)
      if (u64 x = mix(round + i); x & 1) sum += x;
  std::printf("%lu\n", sum);
}
