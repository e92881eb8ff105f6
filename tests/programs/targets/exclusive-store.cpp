// The exclusive store hands the handle to another thread, so every store to the frame must come before it.
#include <coroutine>

struct Job {
  struct promise_type {
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

void* mailbox;
struct Post : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept {
    do __builtin_arm_ldrex(&mailbox);
    while (__builtin_arm_stlex(h.address(), &mailbox));
  }
};

long get() noexcept;
void use(long) noexcept;

extern "C" Job job() {
  long kept = get();
  co_await Post{};
  use(kept);
}
