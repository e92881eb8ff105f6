// What identifies a thread looks constant to the optimizer, but may change at every suspend.
// flags: -DERRNO
// flags: -DTHREAD_LOCAL
// flags: -DPTHREAD_SELF
// flags: -DERRNO -fprofile-generate
// flags: -DTHREAD_LOCAL -fprofile-generate
// flags: -DPTHREAD_SELF -fprofile-generate
#include <cerrno>

#include "coroutines.hpp"

#if defined(ERRNO)
#define WHO() ((std::uintptr_t)&errno)
#elif defined(THREAD_LOCAL)
static thread_local int slot;
#define WHO() ((std::uintptr_t)&slot)
#elif defined(PTHREAD_SELF)
#define WHO() ((std::uintptr_t)pthread_self())
#endif

// The identity of the calling thread, computed where no coroutine is involved.
NOINLINE static std::uintptr_t truth() noexcept { return opaque(WHO()); }

// The identity, taken before and after a suspend that resumes on another thread,
// must name the thread that was running at each point.
namespace straight {
static std::uintptr_t before, after, after_truth;
NOINLINE static Job body() {
  before = WHO();
  co_await std::suspend_always{};
  after = WHO();
  after_truth = truth();
}

static void check() {
  Job j = body();
  resume_elsewhere(j.h);
  j.h.destroy();
  CHECK(before == truth());
  CHECK(after == after_truth && after != before);
}
}  // namespace straight

// The identity, saved in a local before a suspend and first used after it,
// must still name the first thread.
namespace saved_in_local {
static std::uintptr_t seen;
NOINLINE static Job body() {
  std::uintptr_t first = WHO();
  co_await std::suspend_always{};
  seen = first;
}

static void check() {
  Job j = body();
  resume_elsewhere(j.h);
  j.h.destroy();
  CHECK(seen == truth());
}
}  // namespace saved_in_local

// The identity, read by a function that is inlined into the coroutine, must differ
// before and after a suspend that resumes on another thread.
namespace inlined_helper {
static inline std::uintptr_t helper() noexcept { return WHO(); }

static bool moved;
NOINLINE static Job body() {
  std::uintptr_t first = helper();
  co_await std::suspend_always{};
  moved = first != helper();
}

static void check() {
  Job j = body();
  resume_elsewhere(j.h);
  j.h.destroy();
  CHECK(moved);
}
}  // namespace inlined_helper

// The identity, read through a function pointer (one opaque, one the optimizer
// can resolve), must follow the coroutine to another thread.
namespace indirect_call {
using Getter = std::uintptr_t (*)() noexcept;
NOINLINE static std::uintptr_t getter() noexcept { return WHO(); }

static bool moved_opaque, moved_known;
NOINLINE static Job body(Getter hidden, Getter known) {
  std::uintptr_t a = hidden(), b = known();
  co_await std::suspend_always{};
  moved_opaque = a != hidden();
  moved_known = b != known();
}

static void check() {
  Job j = body(opaque(&getter), &getter);
  resume_elsewhere(j.h);
  j.h.destroy();
  CHECK(moved_opaque);
  CHECK(moved_known);
}
}  // namespace indirect_call

// The identity, taken in both arms of a branch, must be neither hoisted above
// nor sunk below the suspends in those arms.
namespace branch_arms {
static std::uintptr_t early, late, late_truth;
static volatile int arm;
NOINLINE static Job body(bool left) {
  std::uintptr_t a, b;
  if (left) { a = WHO(); arm = 1; co_await std::suspend_always{}; b = WHO(); }
  else      { a = WHO(); co_await std::suspend_always{}; arm = 2; b = WHO(); }
  early = a;
  late = b;
  late_truth = truth();
}

static void check() {
  for (int left = 0; left < 2; ++left) {
    Job j = body(opaque(left));
    resume_elsewhere(j.h);
    j.h.destroy();
    CHECK(early == truth());
    CHECK(late == late_truth);
  }
}
}  // namespace branch_arms

// The identity must be recomputed on each turn of a loop that suspends,
// because the turns alternate between threads.
namespace loop {
static int wrong;
NOINLINE static Job body(int turns) {
  for (int i = 0; i < turns; ++i) {
    wrong += WHO() != truth();
    co_await std::suspend_always{};
    wrong += WHO() != truth();
  }
}

static void check() {
  Job j = body(opaque(6));
  for (int i = 0; !j.h.done(); ++i) i % 2 ? j.h.resume() : resume_elsewhere(j.h);
  j.h.destroy();
  CHECK(wrong == 0);
}
}  // namespace loop

int main() {
  straight::check();
  saved_in_local::check();
  inlined_helper::check();
  indirect_call::check();
  branch_arms::check();
  loop::check();
  std::puts("ok");
}
