// A child's body may have another thread resume or destroy its parent, if that then waits for the child
// to finish before it destroys it.
// detoured: child in parent
// fused: child in impatient
// flags: -DSPINS
// flags: -DPOLLS
// flags: -DDESTROYS
#include <atomic>
#include <utility>

#include "coroutines.hpp"

static std::atomic<bool> woken, finished;
static pthread_t other;
static int starts;

NOINLINE static bool has_finished() noexcept { return finished; }

static void wait_for_child() noexcept {
  woken = true;
#ifdef POLLS
  while (!has_finished()) {}
#else
  while (!finished) {}
#endif
}

NOINLINE static void wake_elsewhere(std::coroutine_handle<> h) noexcept {
  auto run = [](void* p) -> void* {
#ifdef DESTROYS
    std::coroutine_handle<>::from_address(p).destroy();
#else
    std::coroutine_handle<>::from_address(p).resume();
#endif
    CHECK(woken);
    return nullptr;
  };
  CHECK(pthread_create(&other, nullptr, run, h.address()) == 0);
  while (!woken) {}
}

struct OwnPromise : std::suspend_always {
  Task::promise_type* promise;
  bool await_suspend(std::coroutine_handle<Task::promise_type> h) noexcept { promise = &h.promise(); return false; }
  Task::promise_type& await_resume() noexcept { return *promise; }
};

// Leaves the result where it is, since the child may not have one yet.
struct Start : std::suspend_always {
  Task& task;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) noexcept { return task.await_suspend(h); }
};

struct Guard {
  bool armed = true;
  ~Guard() { if (armed) wait_for_child(); }
};

static LazyJob announce() { finished = true; co_return; }

static Task child(std::coroutine_handle<> next) {
  if (next) wake_elsewhere(std::exchange((co_await OwnPromise{}).parent, next));
  co_return 1;
}

NOINLINE static LazyJob parent(std::coroutine_handle<> next) {
  CHECK(++starts == 1);
  Task task = child(next);
  Guard guard;
  co_await Start{{}, task};
#ifdef DESTROYS
  guard.armed = false;
#endif
}

// To resume this one early would destroy the running child, so it is taken not to happen.
NOINLINE static Task impatient(std::coroutine_handle<> next) {
  Task task = child(next);
  co_await Start{{}, task};
  co_return 2;
}

int main() {
  CHECK(impatient(std::coroutine_handle<>::from_address(opaque<void*>(nullptr))).run() == 2);
  auto last = announce().h;
  auto h = parent(last).h;
  h.resume();
  CHECK(pthread_join(other, nullptr) == 0);
#ifndef DESTROYS
  CHECK(h.done());
  h.destroy();
#endif
  last.destroy();
  std::puts("ok");
}
