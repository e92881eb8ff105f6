#include "../../workload.hpp"

static u64 lookup(u64 key) { return mix(key) ^ mix(key + 1); }

int main() {
  u64 sum = 0;
  for (u64 i = 0, n = opaque(4'000'000); i < n; ++i) sum += (lookup(i >> 3) & 0xFF) + lookup(i);
  std::printf("%lu\n", sum);
}
