// A child that the parent has transferred to may send the parent to another thread and go on beside it. The parent
// must see what the child writes into its promise between two semaphores, also when it has fused an unrelated join.
#include "join.hpp"
#include "room.hpp"
#include <semaphore.h>

using Handle = std::coroutine_handle<>;

static sem_t asked, answered;
static pthread_t thread;
NOINLINE void resume_on_new_thread(Handle h) noexcept {
  auto run = [](void* frame) -> void* { Handle::from_address(frame).resume(); return nullptr; };
  CHECK(pthread_create(&thread, nullptr, run, h.address()) == 0);
}

// It takes over the thread of the coroutine that awaits it, and sends that on to another.
struct Fork {
  struct promise_type {
    Handle parent;
    long answer = 0;
    struct Stop : std::suspend_always { void await_suspend(Handle) noexcept { sem_post(&answered); } };
    Fork get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Stop final_suspend() noexcept { return {}; }
    std::suspend_never yield_value(int) noexcept { resume_on_new_thread(parent); return {}; }
    void return_value(long value) noexcept { answer = value; }
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  ~Fork() { h.destroy(); }
  bool await_ready() noexcept { return false; }
  Handle await_suspend(Handle parent) noexcept { h.promise().parent = parent; return h; }
  void await_resume() noexcept {}
};
static Fork answer_when_asked() {
  co_yield 0;
  sem_wait(&asked);
  co_return 42;
}
static Branch add(long& sum, long n) { sum += n; co_return 0; }
NOINLINE LazyJob parent(long n) {
  Fork fork = answer_when_asked();
  co_await fork;
  long sum = 0;
  for (long i = 0; i < n; ++i) co_await Join(add(sum, i), add(sum, 1));
  CHECK(sum == 10);
  fork.h.promise().answer = -1;
  sem_post(&asked);
  sem_wait(&answered);
  CHECK(fork.h.promise().answer == 42);
}

int main() {
  CHECK(sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0);
  LazyJob root = parent(opaque(4L));
  root.h.resume();
  CHECK(pthread_join(thread, nullptr) == 0 && root.h.done());
  std::puts("ok");
}
