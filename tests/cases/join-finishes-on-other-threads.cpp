// The tasks of a join finish on threads that race, so its counter must stay atomic. Whoever arrives last continues
// the parent, once, and sees both results. The threads start once the parent waits, or while it starts the tasks.
// elided: wrap in root<Sleep>
// allocated: wrap in root<MoveToThread>
// flags:
// flags: -DNESTED
// flags: -fsanitize=thread
#include "join.hpp"
#include "room.hpp"

static pthread_t threads[2];
static void start_thread(long slot, void* (*run)(void*), void* argument) noexcept {
  CHECK(pthread_create(&threads[slot], nullptr, run, argument) == 0);
}
template <long slot> static void* wake(void*) { sleepers[slot].resume(); return nullptr; }

struct MoveToThread : std::suspend_always {
  long slot;
  static void* run(void* frame) { return std::coroutine_handle<>::from_address(frame).resume(), nullptr; }
  void await_suspend(std::coroutine_handle<> h) noexcept { start_thread(slot, run, h.address()); }
};

template <class Awaiter> static Task work(long slot, long n) {
  co_await Awaiter{{}, slot};
  co_return n;
}
static long continuations;
template <class Awaiter> NOINLINE static Task root(long n) {
  long sum = co_await join(work<Awaiter>(0, n), work<Awaiter>(1, 1000));
  ++continuations;
  co_return sum;
}

static void check_result(Task& task, long n) {
  for (pthread_t thread : threads) CHECK(pthread_join(thread, nullptr) == 0);
  CHECK(task.h.done() && task.await_resume() == n + 1000 && std::exchange(continuations, 0) == 1);
}

int main() {
  for (long n = 0; n < 50; ++n) {
    Task waiting = root<Sleep>(n);
    waiting.h.resume();
    start_thread(0, wake<0>, nullptr), start_thread(1, wake<1>, nullptr);
    check_result(waiting, n);

    Task starting = root<MoveToThread>(n);
    starting.h.resume();
    check_result(starting, n);
  }
  std::puts("ok");
}
