#include "../../workload.hpp"

static u64 sum_range(u64 from, u64 to) {
  if (to - from == 1) return mix(from);
  u64 middle = from + (to - from) / 2;
  return sum_range(from, middle) + sum_range(middle, to);
}

int main() { std::printf("%lu\n", sum_range(0, opaque(12'000'000))); }
