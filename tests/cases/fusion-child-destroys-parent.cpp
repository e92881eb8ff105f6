// A named child or an asynchronous generator destroys its suspended parent through a global. The
// parent's cleanups run once, for the right suspend, and nothing touches its frame afterwards.
// not fused: child<DestroyRoot> in awaits_a_child: not yet suspended
// not fused: child<DestroyRootAndTransfer> in awaits_a_child: not yet suspended
// fused: child<Stay> in awaits_a_child
// detoured: fatal_numbers in consumes
// allocated: running_child in abandons_a_child: stored in a global variable
// allocated: running_numbers in abandons_a_generator: stored in a global variable
#include "async-generator.hpp"
#include "owners.hpp"
#include "trace.hpp"

using Root = BasicJob<std::suspend_always, std::suspend_always, Guarded>;
static std::coroutine_handle<> root;

// Destroying the parent destroys the child too, which must therefore be suspended.
struct DestroyRoot : std::suspend_always {
  void await_suspend(std::coroutine_handle<>) noexcept { root.destroy(); }
};
struct DestroyRootAndTransfer : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { root.destroy(); return std::noop_coroutine(); }
};
struct Stay : std::suspend_always {};
template <class Awaiter> static Task child() { NoteAtExit local{'c'}; co_await Awaiter{}; note('!'); co_return 0; }
template <class Awaiter> static Root awaits_a_child() {
  NoteAtExit before{'a'};
  Task named = child<Awaiter>();
  NoteAtExit after{'b'};
  co_await named;
  note('!');
}

static AsyncGenerator fatal_numbers() { NoteAtExit local{'g'}; co_yield 1; co_await DestroyRoot{}; note('!'); }
static Root consumes() {
  AsyncGenerator source = fatal_numbers();
  for (char turn = '1';; ++turn) { NoteAtExit local{turn}; co_await source.next(); }
}

// A running child can do it if the parent lets go of it, and then it outlives the parent.
static std::coroutine_handle<> orphan;
template <class Owner> struct OrphanIfUnfinished {
  Owner& owner;
  ~OrphanIfUnfinished() { if (!owner.h.done()) orphan = std::exchange(owner.h, nullptr); }
};
static Task running_child(char event) { root.destroy(); co_await std::suspend_always{}; note(event); co_await Park{}; co_return 0; }
static Root abandons_a_child() {
  Task named = running_child(opaque('r'));
  OrphanIfUnfinished<Task> guard{named};
  NoteAtExit local{'p'};
  co_await named;
  note('!');
}
static AsyncGenerator running_numbers(char event) { co_yield 1; root.destroy(); co_await std::suspend_always{}; note(event); co_await Park{}; }
static Root abandons_a_generator() {
  AsyncGenerator source = running_numbers(opaque('s'));
  OrphanIfUnfinished<AsyncGenerator> guard{source};
  NoteAtExit local{'q'};
  for (;;) note('0' + co_await source.next());
}

static void check(Root job, const char* expected) {
  root = job.h;
  root.resume();
  if (orphan) { orphan.resume(); std::exchange(orphan, nullptr).destroy(); }
  CHECK(traced(expected));
  CHECK(live_frames == 0 && live_blocks() == 0);
}

int main() {
  check(awaits_a_child<DestroyRoot>(), "bca");
  check(awaits_a_child<DestroyRootAndTransfer>(), "bca");
  check(consumes(), "12g");
  check(abandons_a_child(), "pr");
  check(abandons_a_generator(), "1qs");

  // A child that leaves its parent alone is fused, and the cleanups are the same.
  root = awaits_a_child<Stay>().h;
  root.resume(), root.destroy();
  CHECK(traced("bca") && live_frames == 0 && live_blocks() == 0);
  std::puts("ok");
}
