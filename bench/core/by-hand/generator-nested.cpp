#include "../../workload.hpp"
#include <initializer_list>

int main() {
  u64 sum = 0;
  for (u64 cell = 1, cells = opaque(4'000'000); cell < cells; ++cell)
    for (u64 next : {cell - 1, cell + 1, cell * 2})
      for (; next; next /= 10) sum = sum * 3 + next % 10;
  std::printf("%lu\n", sum);
}
