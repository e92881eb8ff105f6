// A value keeps its meaning when the loops around it are copied, also if an inner loop's variable starts from it.
// Here `start` is added up after `at`, which began as `start`, has moved on.
// fused: values in sum_of_starts
#include "room.hpp"

static Generator values(const unsigned* cells, unsigned count) {
  for (unsigned i = 0; i < count; ++i) co_yield cells[i];
}

// `mode` is a state: unknown at first, and a constant from then on.
NOINLINE unsigned sum_of_starts(const unsigned* cells, unsigned count, const unsigned* links, unsigned mode,
                                volatile unsigned* out) {
  unsigned sum = 0;
  for (Generator cell = values(cells, count); cell.next();) {
    if (cell.value() == 99) out[0] = 5, mode = 9;
    // Too long for LLVM's own jump threading.
    unsigned start = links[links[links[links[links[cell.value()] + 1] + 1] + 1] + 1];
    if (mode < 5) {
#pragma nounroll
      for (unsigned at = start;; mode = 7) {
        switch (mode) {
          case 2: out[0] = at; break;
          case 7: out[1] = 1; break;
        }
        at = links[at];
        if (!at) break;
      }
      sum += start;
    }
  }
  return sum;
}

int main() {
  unsigned cells[] = {4, 2, 1}, links[] = {0, 0, 1, 2, 3}, out[2];
  CHECK(sum_of_starts(opaque(&cells[0]), opaque(3), opaque(&links[0]), opaque(2), out) == 3);
  std::puts("ok");
}
