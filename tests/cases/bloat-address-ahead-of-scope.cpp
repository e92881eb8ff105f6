// A local holds no bytes outside its scope, though its address is computed ahead of a loop, or
// given to a function whose result is kept.
#include "coroutines.hpp"
#include "counting-new.hpp"

__attribute__((weak)) void fill(std::uintptr_t address, long value) noexcept { *reinterpret_cast<long*>(address) = value; }
__attribute__((weak)) long* choose(long*, long* other) noexcept { return other; }

static Job turns(long count, long& out) {
  long* sum;
  {
    long scratch[100];
    sum = choose(scratch, &out);
  }
  for (long i = 0; i < count; ++i) {
    long first[32];
    fill(reinterpret_cast<std::uintptr_t>(first) + sizeof(long), i);
    co_await std::suspend_always{};
    *sum += first[1];
  }
  for (long i = 0; i < count; ++i) {
    long second[32];
    fill(reinterpret_cast<std::uintptr_t>(second) + sizeof(long), 10 * i);
    co_await std::suspend_always{};
    *sum += second[1];
  }
}

int main() {
  long out = 0;
  Job job = opaque(turns)(3, out);
  at_most("frame", last_size, 256 + 48);
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
  CHECK(out == 33);
  std::puts("ok");
}
