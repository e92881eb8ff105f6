// A large local stays in the frame when fusion takes away the suspend that it lived across, and that frame stays
// off the stack when no suspend is left at all.
// fused: child in parent
#include "coroutines.hpp"

static std::uintptr_t deepest;
NOINLINE static void lend(char* bytes) noexcept {
  opaque(bytes)[0] += 1;
  deepest = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

static Task child(long n) { co_return n + 1; }

constexpr std::size_t piece = 20 << 10;
static long out;

template <class Result, std::size_t size> static Result parent(long n) {
  char first[size], second[size];
  first[0] = second[0] = 1;
  lend(first), lend(second);
  long result = co_await child(n);
  lend(first), lend(second);
  out = result + first[0] + second[0];
}

using Detached = BasicJob<std::suspend_never, std::suspend_never>;

NOINLINE static void check() {
  CHECK(out == 2 + 3 + 3);
  CHECK(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - deepest + 4096 < 36 << 10);
  out = 0;
}

int main() {
  LazyJob job = opaque(parent<LazyJob, 16 << 20>)(1);
  job.h.resume();
  job.h.destroy();
  check();
  opaque(parent<Detached, 16 << 20>)(1);
  check();
  opaque(parent<Detached, piece>)(1);
  check();
  std::puts("ok");
}
