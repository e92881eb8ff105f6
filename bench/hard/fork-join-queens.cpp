// Counts the solutions of the n-queens puzzle by fork and join. Spawned jobs wait on a work-stealing deque
// and free themselves when they finish; one worker runs them all.
#include "queens.hpp"
#include <coroutine>
#include <exception>

Deque<std::coroutine_handle<>> deque;

struct Job {
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  // Frees the job. The last child to finish continues a parent that has reached its join.
  struct Retire : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept {
      Handle parent = self.promise().parent;
      self.destroy();
      if (parent && parent.promise().arrive()) return parent;
      return std::noop_coroutine();
    }
  };
  struct promise_type {
    Handle parent;
    u64 *result = nullptr;
    std::atomic<int> pending{1}; // Unfinished children, and one for the job itself.
    Job get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Retire final_suspend() noexcept { return {}; }
    void return_value(u64 value) { *result = value; }
    void unhandled_exception() { std::terminate(); }
    bool arrive() { return pending.fetch_sub(1, std::memory_order_acq_rel) == 1; }
  };

  Handle handle;

  void enqueue(Handle parent, u64 &result) {
    handle.promise().parent = parent;
    handle.promise().result = &result;
    deque.push(handle);
  }
};

struct Spawn : std::suspend_always {
  Job child;
  u64 &result;
  Spawn(Job child, u64 &result) : child(child), result(result) {}
  bool await_suspend(Job::Handle self) {
    self.promise().pending.fetch_add(1, std::memory_order_relaxed);
    child.enqueue(self, result);
    return false;
  }
};

struct Join : std::suspend_always {
  bool await_suspend(Job::Handle self) { return !self.promise().arrive(); }
};

Job solutions(Board board) {
  if (board.columns == board.all) co_return 1;
  u64 counts[16];
  int children = 0;
  for (unsigned free = board.free_squares(); free; free &= free - 1)
    co_await Spawn(solutions(board.with(free & -free)), counts[children++]);
  if (children) co_await Join{};
  u64 total = 0;
  for (int i = 0; i < children; ++i) total += counts[i];
  co_return total;
}

int main() {
  u64 sum = 0;
  for (int round = 0; round < 8; ++round) {
    u64 count = 0;
    solutions({(1u << opaque(12)) - 1}).enqueue(nullptr, count);
    while (auto job = deque.pop()) job.resume();
    sum = sum * 3 + count;
  }
  std::printf("%lu\n", sum);
}
