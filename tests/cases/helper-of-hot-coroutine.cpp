// A function that is too large for LLVM's inliner is inlined into a hot coroutine. It still finds the thread that runs it,
// and its exception reaches the handler. One whose assembly defines a symbol keeps its single copy.
// inlined: count in worker
#include "room.hpp"

// Only a file with other code has room for helpers.
void other_code(void (*call)(...) noexcept) { TEN(TEN(TEN(call(0, 0, 0, 0, 0, 0, 0);))) }

static thread_local long calls;
NOINLINE void tick() noexcept { opaque(0); }

long count(long n) {
  TEN(tick(); tick(); tick(); tick();)
  if (n == 3) throw n;
  return ++calls;
}
void unique() noexcept {
  TEN(tick(); tick(); tick(); tick();)
  asm volatile("only_once:");
}

static LazyJob worker(long n, long& sum) {
  try {
    sum += count(n);
    co_await std::suspend_always{};
    unique();
    sum += 100 * count(n);
  } catch (long) {
    sum += 10'000;
  }
}

int main() {
  long sum = 0;
  for (long n = 0; n < opaque(4); ++n) {
    std::coroutine_handle<> job = opaque(worker(n, sum).h);
    job.resume();
    auto finish = [](void* frame) -> void* { return std::coroutine_handle<>::from_address(frame).resume(), nullptr; };
    pthread_t thread;
    CHECK(job.done() || (pthread_create(&thread, nullptr, finish, job.address()) == 0 && pthread_join(thread, nullptr) == 0));
    job.destroy();
  }
  CHECK(sum == 1 + 2 + 3 + 300 + 10'000);
  std::puts("ok");
}
