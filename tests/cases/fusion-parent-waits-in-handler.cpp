// A parent that is resumed early, on another thread, may wait for its child in a catch handler.
// detoured: child in parent
// fused: child in impatient
#include <semaphore.h>

#include "coroutines.hpp"

static std::coroutine_handle<> waiting;
static pthread_t canceller;
static sem_t in_handler, child_stopped;
static bool cancelled;
static int starts;

NOINLINE static void get_cancelled() noexcept {
  cancelled = true;
  pthread_create(&canceller, nullptr, [](void*) -> void* { waiting.resume(); return nullptr; }, nullptr);
  sem_wait(&in_handler);
}
NOINLINE static void wait_for_child() noexcept { sem_post(&in_handler); sem_wait(&child_stopped); }

struct Cancellable {
  Task& task;
  bool await_ready() noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return task.h; }
  void await_resume() { if (cancelled) throw 1; }
};

static Task child(bool cancels) { if (cancels) get_cancelled(); co_return 1; }
static Task parent() {
  CHECK(++*opaque(&starts) == 1);
  Task task = child(opaque(true));
  try { co_await Cancellable{task}; } catch (...) { wait_for_child(); }
  co_return 5;
}

// To resume this one early would destroy the running child, so it is taken not to happen.
static Task impatient() {
  Task task = child(opaque(false));
  try { co_await Cancellable{task}; } catch (...) { std::abort(); }
  co_return 5;
}

int main() {
  { Task task = opaque(impatient)(); task.h.resume(); CHECK(!task.h.done()); }
  sem_init(&in_handler, 0, 0), sem_init(&child_stopped, 0, 0);
  Task task = parent();
  waiting = task.h;
  task.h.resume();
  sem_post(&child_stopped);
  pthread_join(canceller, nullptr);
  CHECK(task.h.done() && task.h.promise().value == 5);
  std::puts("ok");
}
