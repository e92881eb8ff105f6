// An integer that is made from the address of a local in the frame is made again after a suspend, and takes no slot.
#include "coroutines.hpp"
#include "counting-new.hpp"

NOINLINE static void add(std::uintptr_t tagged) noexcept { *reinterpret_cast<long*>(opaque(tagged) - 1) += 1; }

static long out;
static Job body() {
  long counts[3] = {};
  for (;;) {
    for (long& count : counts) add(reinterpret_cast<std::uintptr_t>(&count) + 1);
    out = counts[0] + counts[1] + counts[2];
    co_await std::suspend_always{};
  }
}

int main() {
  Job job = opaque(body)();
  at_most("frame", last_size, 64);
  resume_deeper(job.h);
  job.h.destroy();
  CHECK(out == 6);
  std::puts("ok");
}
