// Where transfers go through the trampoline, chains of any length run in bounded stack, whatever their coroutines do
// on the way: resume others, free their frames, change threads, throw or jump.
// flags: -mllvm -corolith-trampoline
// flags: -mllvm -corolith-trampoline -mllvm -corolith-verify -g
// flags: -mllvm -corolith-trampoline -fsanitize=address
// flags: -mllvm -corolith-trampoline -fsanitize=thread
// flags: -mllvm -corolith-trampoline -flto -Xclang -fmerge-functions
#include <csetjmp>
#include <utility>

#include "coroutines.hpp"

using Handle = std::coroutine_handle<>;

NOINLINE static std::uintptr_t depth() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

NOINLINE static Task leaf(long i, std::uintptr_t& at) {
  at = depth();
  co_return i & 1;
}

// Makes two transfers in each turn. The first may come from another place than the rest.
NOINLINE static Task chain(long turns) {
  long sum = 0;
  std::uintptr_t second = 0, at;
  for (long i = 0; i < turns; ++i) {
    sum += co_await leaf(i, at);
    if (i == 1) second = at;
    CHECK(i == 0 || at == second);
  }
  co_return sum;
}

// Runs a chain to its end inside await_suspend, and then transfers to itself.
struct RunsInside : std::suspend_always {
  Handle await_suspend(Handle self) {
    CHECK(chain(10).run() == 5);
    return self;
  }
};
NOINLINE static Task nests(long levels) {
  co_await RunsInside{};
  long sum = co_await chain(10);
  if (levels > 0) sum += nests(levels - 1).run();
  co_return sum + co_await chain(10);
}

// Frees its own frame, and then makes the coroutine that it transfers to, most likely in the same block.
static long successors;
static LazyJob successor(long left);
struct Succeeds : std::suspend_always {
  long left;
  Handle await_suspend(Handle self) {
    long more = left;
    self.destroy();
    return more > 0 ? Handle(successor(more - 1).h) : Handle(std::noop_coroutine());
  }
};
NOINLINE static LazyJob successor(long left) {
  ++successors;
  co_await Succeeds{{}, left};
}

// A coroutine that never transfers has no hop. It ends a chain, and may begin another.
struct GoesTo : std::suspend_always {
  Handle next, &sleeper;
  Handle await_suspend(Handle self) { return sleeper = self, next; }
};
NOINLINE static LazyJob wakes(Handle& sleeper) { co_return sleeper.resume(); }
NOINLINE static Task passes_through(Handle plain, Handle& sleeper) {
  co_await GoesTo{{}, plain, sleeper};
  co_return co_await chain(10);
}

// On 32-bit x86, a C function cannot be in a header.
#ifndef __i386__
// A library wraps the function in the resume slot, which must still be there afterwards.
static void (*wrapped)(void*);
static int wrapper_calls;
static void wrapper(void* frame) { ++wrapper_calls, wrapped(frame); }
NOINLINE static Task awaits_twice() { co_return co_await chain(4) + co_await chain(6); }
NOINLINE static void check_wrapped_slot() {
  Task task = awaits_twice();
  auto* slot = static_cast<void (**)(void*)>(opaque(task.h.address()));
  wrapped = *slot;
  // Only frames that hold the trampoline share a function.
  Task other = nests(0);
  CHECK(wrapped == *static_cast<void (**)(void*)>(opaque(other.h.address())));
  *slot = wrapper;
  Handle::from_address(slot).resume();
  CHECK(task.h.done() && task.h.promise().value == 5 && wrapper_calls == 3);
}
#else
static void check_wrapped_slot() {}
#endif

#ifndef BARE
// The frame is another thread's, and then gone, before await_suspend says what this thread runs next.
struct Leaves : std::suspend_always {
  Handle next;
  Handle await_suspend(Handle self) {
    Handle after = next;
    resume_elsewhere(self);
    return after;
  }
};
NOINLINE static GuardedJob emigrant(Handle& sleeper, Handle next) {
  co_await GoesTo{{}, std::noop_coroutine(), sleeper};
  co_await Leaves{{}, next};
  CHECK(co_await chain(100) == 50);
}
static void check_threads() {
  Handle sleeper;
  Task stays = chain(100);
  emigrant(sleeper, stays.h);
  sleeper.resume();
  CHECK(live_frames == 0 && stays.h.done());

  pthread_t threads[3];
  for (auto& thread : threads)
    CHECK(!pthread_create(&thread, nullptr, [](void* none) { CHECK(chain(5000).run() == 2500); return none; }, nullptr));
  for (auto thread : threads) CHECK(!pthread_join(thread, nullptr));
}

static std::jmp_buf landing;
NOINLINE static Task jumps() {
  co_await chain(10);
  std::longjmp(landing, 1);
}
NOINLINE static void resume_until_jump(Handle h) {
  if (setjmp(landing)) return;
  h.resume();
  CHECK(false);
}
NOINLINE static Task is_jumped_into() {
  Task jumper = jumps();
  // It is not suspended, so it cannot be destroyed.
  static void* volatile abandoned;
  abandoned = jumper.h.address();
  resume_until_jump(std::exchange(jumper.h, nullptr));
  co_return co_await chain(10);
}
#endif

#ifdef __cpp_exceptions
NOINLINE static RethrowingTask throws() {
  co_await chain(10);
  throw 7;
}
NOINLINE static Task catches() {
  RethrowingTask thrower = throws();
  long caught = 0;
  try { thrower.h.resume(); } catch (int thrown) { caught = thrown; }
  CHECK(thrower.h.done());
  co_return caught + co_await chain(10);
}
#endif

int main() {
  CHECK(chain(opaque(500'000)).run() == 250'000);
  CHECK(nests(opaque(5)).run() == 60);
  successor(opaque(200'000)).h.resume();
  CHECK(successors == 200'001);
  Handle sleeper, plain = wakes(sleeper).h;
  CHECK(passes_through(plain, sleeper).run() == 5 && plain.done());
  plain.destroy();
  check_wrapped_slot();
#ifndef BARE
  check_threads();
  CHECK(is_jumped_into().run() == 5);
#endif
#ifdef __cpp_exceptions
  CHECK(catches().run() == 12);
#endif
  std::puts("ok");
}
