// Between leaving one owner and entering the next, a handle may be left behind by longjmp. It does not
// matter who has published it, nor whether the call that jumps could also throw.
// allocated: waits in by_the_creator: by longjmp
// allocated: waits in by_the_coroutine: by longjmp
// allocated: waits in in_raw_storage: by longjmp
// allocated: waits in from_merged_calls: by longjmp
// allocated: waits in after_an_awaited_argument: by longjmp
// allocated: waits in with_a_handler: leave the caller
// allocated: waits in after_an_argument: leave the caller
#include <csetjmp>
#include <new>

#include "owners.hpp"

static std::jmp_buf recovery;
NOINLINE static void jump() noexcept { if (opaque(true)) std::longjmp(recovery, 1); }
NOINLINE static void jump_or_throw() { if (opaque(false)) throw 1; jump(); }

static long result;
static Task waits(long n) { co_await Park{}; co_return result = n; }
static auto release(Task task) noexcept { return std::exchange(task.h, {}); }
NOINLINE static void look(const Task& task) noexcept { result = task.h.done(); }

NOINLINE static void by_the_creator(long n) noexcept {
  auto handle = release(waits(n));
  handle.resume();
  parked = handle;
  jump();
  Task owner(handle);
}

template <void Jump()> NOINLINE static void by_the_coroutine(long n) noexcept {
  auto handle = release(waits(n));
  handle.resume();
  Jump();
  Task owner(handle);
  look(owner);
}

NOINLINE static void with_a_handler(long n) {
  auto handle = release(waits(n));
  handle.resume();
  try {
    jump_or_throw();
  } catch (...) {
    Task owner(handle);
    look(owner);
    return;
  }
  Task owner(handle);
  look(owner);
}

// The owner's destructor is called by hand, so nothing forbids a jump past it.
NOINLINE static void in_raw_storage(long n) noexcept {
  alignas(Task) unsigned char bytes[sizeof(Task)];
  Task* task = new (bytes) Task(waits(n));
  task->h.resume();
  jump();
  task->~Task();
}

// The two calls that jump are merged. Only the one that does not run has a waiting destructor.
[[noreturn]] NOINLINE static void fail() { if (opaque(false)) throw 1; std::longjmp(recovery, 1); }
static Task adopt(std::coroutine_handle<Task::promise_type> h) noexcept { return Task(h); }
static volatile bool early = true, late;
NOINLINE static void from_merged_calls(long n) noexcept {
  auto handle = release(waits(n));
  handle.resume();
  if (early) fail();
  Task owner = adopt(handle);
  if (late) fail();
}

// An argument that its callee destroys is gone after the call, so it forbids no later jump.
struct [[clang::trivial_abi]] Bundle {
  std::coroutine_handle<> h;
  long more[3];
  ~Bundle() { if (h) h.destroy(); }
};
NOINLINE static Bundle make() { return {}; }
NOINLINE static long may_throw() { if (opaque(false)) throw 1; return 0; }
NOINLINE static void consume(Bundle, long) {}
NOINLINE static void after_an_argument(long n) {
  consume(make(), may_throw());
  auto handle = release(waits(n));
  handle.resume();
  jump();
  Task owner(handle);
}

NOINLINE static Job after_an_awaited_argument(long n) {
  struct Ready : std::suspend_always {
    bool await_ready() { return opaque(true); }
    long await_resume() { return 0; }
  };
  consume(make(), co_await Ready{});
  auto handle = release(waits(n));
  handle.resume();
  jump();
  Task owner(handle);
}

NOINLINE static void check(void (*attempt)(long), long n) {
  if (setjmp(recovery) == 0) { attempt(n); CHECK(false); }
  scrub_stack();
  std::coroutine_handle<> survivor = parked;
  survivor.resume();
  survivor.destroy();
  CHECK(result == n);
}

int main() {
  check(by_the_creator, 1);
  check(by_the_coroutine<jump>, 2);
  check(by_the_coroutine<jump_or_throw>, 3);
  check(with_a_handler, 4);
  check(in_raw_storage, 5);
  check(from_merged_calls, 6);
  check(after_an_argument, 7);
  check([](long n) { after_an_awaited_argument(n); }, 8);
  std::puts("ok");
}
