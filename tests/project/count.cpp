#include "numbers.hpp"

// Stock LLVM rejects a dynamic alloca that lives across a suspend, so a build that succeeds has used
// Corolith.
Generator count_to(long last) {
  auto* numbers = static_cast<volatile long*>(__builtin_alloca(last * sizeof(long)));
  for (long i = 0; i < last; ++i) numbers[i] = i + 1;
  for (long i = 0; i < last; ++i) co_yield numbers[i];
}
