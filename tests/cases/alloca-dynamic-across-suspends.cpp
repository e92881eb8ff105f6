// Allocas that cross a suspend get blocks of their own, which are freed on every way out.
// flags: -Wl,--wrap=malloc,--wrap=free
// flags: -DNAMED -mllvm -corolith-alloca-allocator=side_allocate -mllvm -corolith-alloca-deallocator=side_free
#include "coroutines.hpp"
#include "counting-malloc.hpp"

NOINLINE static RethrowingTask in_a_loop(int turns, int throw_at) {
  char* blocks[4];
  for (int i = 0; i < turns; ++i) {
    blocks[i] = filled(__builtin_alloca(100 * turns + i), 100 * turns + i, 'a' + i);
    CHECK(std::uintptr_t(blocks[i]) % __BIGGEST_ALIGNMENT__ == 0);
    co_await std::suspend_always{};
    for (int j = 0; j <= i; ++j) CHECK(holds(blocks[j], 100 * turns + j, 'a' + j));
    if (i == throw_at) throw i;
  }
}

// Only a global leads to the block after the suspends.
static char* captured;
NOINLINE static GuardedJob capturing(int n) {
  captured = filled(__builtin_alloca_with_align(n, 8 * 128), n, 'c');
  co_await std::suspend_always{};
  co_await std::suspend_always{};
}

struct ReadAtExit {
  char* block;
  ~ReadAtExit() { CHECK(holds(block, 40, 'd')); }
};
NOINLINE static GuardedJob maybe_waiting(int n, bool wait) {
  ReadAtExit reader{filled(__builtin_alloca(n), n, 'd')};
  if (wait) co_await std::suspend_always{};
}

static void check_freed(long blocks) {
  CHECK(mallocs == blocks && frees == blocks);
  mallocs = frees = 0;
}

int main() {
  for (int resumes = 0; resumes <= 5; ++resumes) {
    {
      RethrowingTask task = in_a_loop(opaque(4), opaque(-1));
      for (int i = 0; i < resumes; ++i) i % 2 ? task.h.resume() : resume_deeper(task.h);
      CHECK(task.h.done() == (resumes == 5));
    }
    check_freed(resumes < 4 ? resumes : 4);
  }
  try {
    RethrowingTask task = in_a_loop(opaque(4), opaque(2));
    for (;;) resume_deeper(task.h);
  } catch (int) {
    check_freed(3);
  }

  auto h = capturing(opaque(300)).h;
  for (int i = 0; i < 2; ++i) {
    scrub_stack();
    CHECK(holds(captured, 300, 'c') && std::uintptr_t(captured) % 128 == 0 && frees == 0);
    h.resume();
  }
  check_freed(1);

  maybe_waiting(opaque(40), opaque(true)).h.destroy();
  check_freed(1);
  maybe_waiting(opaque(40), opaque(false));
  CHECK(mallocs == frees && live_frames == 0);
  std::puts("ok");
}
