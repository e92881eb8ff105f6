// Integers of known range share one word of the frame, and come back with their sign.
#include "coroutines.hpp"
#include "counting-new.hpp"

NOINLINE static void add(std::int64_t& out, std::int64_t value) noexcept { out = out * 3 + value; }

static Job narrow(std::uint64_t a, std::int64_t b, std::int64_t& out) {
  std::int64_t low = opaque(a) % 200, negative = opaque(b) >> 52;
  for (std::int64_t turn = 0; turn < 1000; ++turn) {
    co_await std::suspend_always{};
    add(out, turn);
    add(out, low);
    add(out, negative);
    out &= 0xFFFF;
  }
}

int main() {
  std::int64_t out = 0, expected = 0;
  Job job = opaque(narrow)(399, -(5LL << 52), out);
  at_most("frame", last_size, 32);
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
  for (std::int64_t turn = 0; turn < 1000; ++turn) expected = (((expected * 3 + turn) * 3 + 199) * 3 - 5) & 0xFFFF;
  CHECK(out == expected);
  std::puts("ok");
}
