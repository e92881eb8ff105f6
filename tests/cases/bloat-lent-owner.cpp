// An owner that is only lent to an inline function is not in the frame beside the handle that it holds. One whose
// address that function keeps is.
#include "coroutines.hpp"

static std::size_t frame_size;
struct Measured {
  NOINLINE static void* operator new(std::size_t n) { return opaque(std::malloc(frame_size = n)); }
  static void operator delete(void* p) { std::free(p); }
};
using MeasuredJob = BasicJob<std::suspend_never, std::suspend_always, Measured>;

static Generator numbers() {
  for (long n = 1;; ++n) co_yield n;
}

struct Owner {
  Generator generator;
  long notes[32];
};

inline void* volatile published;
inline Owner* kept;

NOINLINE inline void lend(Owner& owner) noexcept { published = owner.generator.h.address(), owner.notes[3] = 5; }
NOINLINE inline void keep(Owner& owner) noexcept { lend(owner), kept = &owner; }

static long out;
static MeasuredJob lender() {
  Owner owner{numbers()};
  lend(owner);
  out = owner.notes[3];
  co_await std::suspend_always{};
  out += owner.generator.next();
}

static MeasuredJob giver() {
  Owner owner{numbers()};
  keep(owner);
  co_await std::suspend_always{};
  out = kept->notes[3] + kept->generator.next();
}

static long run(MeasuredJob (*start)()) {
  MeasuredJob job = opaque(start)();
  resume_deeper(job.h);
  job.h.destroy();
  return out;
}

int main() {
  CHECK(run(lender) == 6);
  at_most("frame", frame_size, 128);
  CHECK(run(giver) == 6);
  std::puts("ok");
}
