// Locals that each fit the stack budget, but not all together, do not all leave the frame. Those that stay
// still share their bytes, and a local that stock LLVM has on the stack too stays there, however large.
#include "coroutines.hpp"
#include "counting-new.hpp"

constexpr std::size_t piece = 20 << 10;
static std::uintptr_t deepest = -1;

NOINLINE static void lend(char* bytes) noexcept {
  opaque(bytes)[0] = 1;
  auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (here < deepest) deepest = here;
}

#define TWO_PIECES { char first[piece], second[piece]; lend(first); lend(second); }

static Job pieces() {
  for (int turn = 0; turn < opaque(2); ++turn) {
    TWO_PIECES TWO_PIECES TWO_PIECES
    co_await std::suspend_always{};
  }
}

struct Optional : std::suspend_always {
  bool is_ready;
  bool await_ready() noexcept { return is_ready; }
  bool await_suspend(std::coroutine_handle<>) noexcept { return false; }
};

static Job always_ready() {
  {
    char bytes[2 * piece];
    lend(bytes);
    co_await Optional{{}, true};
    lend(bytes);
  }
  co_await std::suspend_always{};
}

static Job used_once() {
  co_await std::suspend_always{};
  TWO_PIECES TWO_PIECES
  co_await std::suspend_always{};
}

NOINLINE static std::size_t frame_size(Job (*start)()) {
  Job job = opaque(start)();
  while (!job.h.done()) job.h.resume();
  job.h.destroy();
  return last_size;
}

int main() {
  at_most("frame", frame_size(pieces), 2 * piece + 64);
  CHECK(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - deepest < 32 << 10);
  CHECK(frame_size(used_once) < piece);
  at_most("frame", frame_size(always_ready), piece);
  std::puts("ok");
}
