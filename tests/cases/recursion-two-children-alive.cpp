// Recursive tasks that hold two children at once get distinct frames, and give every block back to
// the allocator that it came from, also when they are destroyed midway.
// flags:
// flags: -DCUSTOM_ALLOCATOR
#include "owners.hpp"

#ifdef CUSTOM_ALLOCATOR
static long own_blocks;
// The offset makes a block that goes to the wrong operator delete fail its check.
struct OwnAllocator : Task::promise_type {
  static void* operator new(std::size_t n) { ++own_blocks; return static_cast<char*>(::operator new(n + 32)) + 32; }
  static void operator delete(void* p, std::size_t n) { --own_blocks; ::operator delete(static_cast<char*>(p) - 32, n + 32); }
  std::suspend_always initial_suspend() noexcept { return {}; }
  struct Final : std::suspend_always {
    std::coroutine_handle<> await_suspend(std::coroutine_handle<OwnAllocator> h) noexcept { return h.promise().parent; }
  };
  Final final_suspend() noexcept { return {}; }
};
template <class... Arguments> struct std::coroutine_traits<Task, Arguments...> { using promise_type = OwnAllocator; };
#endif

static void check_balance([[maybe_unused]] bool all_freed) {
#ifdef CUSTOM_ALLOCATOR
  CHECK(*opaque(&own_blocks) == live_blocks());
#endif
  CHECK(!all_freed || live_blocks() == 0);
}

static long live_locals;
struct Local {
  long n;
  explicit Local(long v) : n(v) { ++live_locals; }
  ~Local() { --live_locals; }
};

// Sums the numbers from `low` up to `high`, and waits at each.
static Task tree(long low, long high) {
  Local local(low);
  if (high - low == 1) { co_await Park{}; co_return local.n; }
  Task left = tree(low, (low + high) / 2), right = tree((low + high) / 2, high);
  long sum = co_await (low % 3 ? left : right);
  sum += co_await (low % 3 ? right : left);
  CHECK(opaque(&local)->n == low);
  co_return sum;
}

// The finished leaf stays alive, and is read, while its sibling goes all the way down.
static Task spine(long depth, bool leaf) {
  Local local(depth);
  if (leaf) co_return depth % 1000;
  if (depth == 0) { co_await Park{}; co_return 0; }
  Task side = spine(depth, true), down = spine(depth - 1, false);
  co_await side;
  long below = co_await down;
  co_return below + side.await_resume();
}

// Both children are temporaries of one expression.
static Task fibonacci(int n) { co_return n < 2 ? n : co_await fibonacci(n - 1) + co_await fibonacci(n - 2); }

// Resumes at most `steps` waits, and destroys the task. Gives -1 if it had not finished.
static long drive(Task task, long steps) {
  for (task.h.resume(); !task.h.done() && steps--; unpark()) check_balance(false);
  return task.h.done() ? task.await_resume() : -1;
}

int main() {
  for (long steps = 0; steps <= 100; ++steps) {
    CHECK(drive(tree(0, opaque(100)), steps) == (steps == 100 ? 4950 : -1));
    CHECK(live_locals == 0);
    check_balance(true);
  }
  CHECK(drive(spine(opaque(200'000), false), 1) == 99'900'000);
  // Destructors nest, so these must be shallow enough for the native stack.
  for (long depth = 0; depth < 3000; depth += depth < 20 ? 1 : 997) CHECK(drive(spine(depth, false), 0) == -1);
  CHECK(fibonacci(opaque(20)).run() == 6765);
  CHECK(live_locals == 0);
  check_balance(true);
  std::puts("ok");
}
