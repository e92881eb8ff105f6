// A fused child's detour may send the parent to another thread and go on beside it. What the detour can touch is
// shared, so a later join whose children add to such a counter must do so atomically.
// detoured: count_along in parent
// not fused: hit in parent
#include "join.hpp"
#include "room.hpp"
#include <atomic>

using Handle = std::coroutine_handle<>;

static std::atomic<bool> must_stop, has_begun, has_stopped;
static pthread_t thread;
static long others;
NOINLINE void resume_on_new_thread(Handle h) noexcept {
  auto run = [](void* frame) -> void* { Handle::from_address(frame).resume(); return nullptr; };
  CHECK(pthread_create(&thread, nullptr, run, h.address()) == 0);
}

// It takes over the thread of the coroutine that awaits it, and sends that on to another.
struct Fork {
  struct promise_type {
    Handle parent;
    struct Stop : std::suspend_always {
      Handle await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        if (Handle parent = self.promise().parent) return parent;
        has_stopped = true;
        return std::noop_coroutine();
      }
    };
    Fork get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Stop final_suspend() noexcept { return {}; }
    std::suspend_never yield_value(int) noexcept { resume_on_new_thread(std::exchange(parent, {})); return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  ~Fork() { h.destroy(); }
  bool await_ready() noexcept { return false; }
  Handle await_suspend(Handle parent) noexcept { h.promise().parent = parent; return h; }
  void await_resume() noexcept {}
};
static Fork count_along(std::atomic<long>& hits, bool is_wanted) {
  if (!is_wanted) co_return;
  co_yield 0;
  do { ++hits; ++others; has_begun = true; } while (!must_stop);
}
static Branch hit(std::atomic<long>& hits) { ++hits; co_return 0; }
NOINLINE LazyJob parent(long rounds) {
  std::atomic<long> hits{0};
  for (long turn = opaque(0); turn < 2; ++turn) {
    Fork fork = count_along(hits, turn == 1);
    co_await fork;
    if (turn == 0) continue;
    while (!has_begun) {}
    for (long i = 0; i < rounds; ++i) { co_await Join(hit(hits), hit(hits)); opaque(i); }
    must_stop = true;
    while (!has_stopped) {}
  }
  CHECK(hits == 2 * rounds + others);
}

int main() {
  LazyJob root = parent(opaque(20'000L));
  root.h.resume();
  CHECK(pthread_join(thread, nullptr) == 0);
  CHECK(root.h.done());
  std::puts("ok");
}
