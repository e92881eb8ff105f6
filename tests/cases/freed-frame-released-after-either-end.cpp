// A parameter releases the arena that the frame is in. The way to the frame's end may lead past a suspend or not, the
// frame may be over-aligned, and others of its kind may be elided. None of that is looked up in the frame afterwards.
// flags:
// flags: -DALIGNMENT=256
#include "coroutines.hpp"
#include <new>
#include <utility>

#ifndef ALIGNMENT
#define ALIGNMENT 8
#endif

constexpr std::size_t page = 65536;
static char* arena;
static int steps, freed;

struct Lease {
  bool holds = true;
  Lease() {
    arena = static_cast<char*>(mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  }
  Lease(Lease&& other) noexcept : holds(std::exchange(other.holds, false)) {}
  ~Lease() { if (holds) release(); }
  NOINLINE static void release() { CHECK(mprotect(arena, page, PROT_NONE) == 0); }
};

struct InArena {
  static void* operator new(std::size_t) { return arena; }
  static void operator delete(void* block) { CHECK(block == arena); ++freed; }
};

struct Maybe : std::suspend_always {
  bool is_ready;
  bool await_ready() noexcept { return is_ready; }
};

template <class Final> using Leased = BasicJob<std::suspend_always, Final, InArena>;

template <class Final> static Leased<Final> work(Lease lease, int mode) {
  if (mode == 0) {
    lease.holds = false;
    co_return;
  }
  alignas(ALIGNMENT) volatile char kept = 1;
  co_await Maybe{{}, mode == 1};
  steps += kept;
  if (mode == 3) co_await std::suspend_always{};
}

template <class Final> NOINLINE static std::coroutine_handle<> start(int mode) { return work<Final>(Lease(), mode).h; }

template <class Final> NOINLINE static void owned() { work<Final>(Lease(), 1).h.destroy(); }

int main() {
  for (int mode = 0; mode < 4; ++mode) {
    auto running = start<std::suspend_never>(opaque(mode));
    for (int turn = 0; turn < (mode < 2 ? 1 : mode); ++turn) running.resume();
    start<std::suspend_never>(opaque(mode)).destroy();
    start<std::suspend_always>(opaque(mode)).destroy();
    auto finishing = start<std::suspend_always>(opaque(mode));
    while (!finishing.done()) finishing.resume();
    finishing.destroy();
  }
  CHECK(steps == 6 && freed == 16);
  owned<std::suspend_never>();
  owned<std::suspend_always>();
  std::puts("ok");
}
