// Suspending reads no parameter: another thread may be writing it.
// flags: -fsanitize=thread
// targets: x86_64
#include <atomic>

#include "coroutines.hpp"

struct Started {
  struct promise_type {
    struct Proxy {
      std::coroutine_handle<> h;
      operator Started() { return {h}; }
    };
    Proxy get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  std::coroutine_handle<> h;
};

struct Buffer {
  long words[8] = {};
  NOINLINE ~Buffer() { opaque(this); }
};

static std::atomic<bool> filled;
static pthread_t worker;

NOINLINE static Started job(Buffer buffer) {
  auto fill = [](void* p) -> void* {
    static_cast<Buffer*>(p)->words[0] = 42;
    filled.store(true, std::memory_order_relaxed);
    return nullptr;
  };
  CHECK(pthread_create(&worker, nullptr, fill, &buffer) == 0);
  while (!filled.load(std::memory_order_relaxed)) {}  // Fixes the timing, and orders nothing.
  co_await std::suspend_always{};
  CHECK(buffer.words[0] == 42);
}

int main() {
  Started started = job({});
  pthread_join(worker, nullptr);
  started.h.resume();
  started.h.destroy();
  std::puts("ok");
}
