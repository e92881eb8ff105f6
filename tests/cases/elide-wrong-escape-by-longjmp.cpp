// The creator publishes the handle and leaves by longjmp, skipping its destroy: the frame must survive.
// allocated: store in create: by longjmp
#include <csetjmp>

#include "check.hpp"

struct Job {
  struct promise_type {
    Job get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept {}
  };
  std::coroutine_handle<> h;
};

std::coroutine_handle<> kept;
std::jmp_buf outside;
long out;

static Job store(long value) { out = value; co_return; }

[[gnu::noinline]] void create(long value, bool leave) {
  std::coroutine_handle<> h = kept = store(value).h;
  if (leave) std::longjmp(outside, 1);
  h.destroy();
}
[[gnu::noinline]] void overwrite_stack() {
  volatile char junk[4096];
  for (auto &byte : junk) byte = 0x55;
}

int main(int argc, char **) {
  if (!setjmp(outside)) create(7, argc);
  overwrite_stack();
  kept.resume();
  kept.destroy();
  if (out != 7) return 1;
  std::puts("ok");
}
