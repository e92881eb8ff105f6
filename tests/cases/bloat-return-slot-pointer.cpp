// The address of the caller's result slot is needed only by the first call, never by a resume.
// Bound: 16 bytes of header plus promise and index in one more word.
#include "check.hpp"
#include "counting-new.hpp"

struct Job {
  struct promise_type {
    std::coroutine_handle<> get_return_object() noexcept { return std::coroutine_handle<promise_type>::from_promise(*this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  Job(std::coroutine_handle<> c) noexcept : h(c) {}
  std::coroutine_handle<> h;
  long notes[3] = {1, 2, 3};
};
NOINLINE Job body() { co_return; }

int main() {
  Job j = body();
  std::size_t size = last_size;
  while (!j.h.done()) j.h.resume();
  j.h.destroy();
  CHECK(j.notes[2] == 3);
  CHECK(size > 0);  // the frame was allocated, so its size was seen
  at_most("frame bytes", size, 24);
  std::puts("ok");
}
