// An allocator that lives only in an inlined operator new takes no room in the frame that it allocates.
// Bound: 16 bytes of header plus promise and index in one more word.
#include "check.hpp"

static std::size_t last_size;
static const void* volatile last_allocator;

struct Allocator {
  long state[8];
  NOINLINE void* allocate(std::size_t size) {
    last_allocator = this;
    last_size = size;
    CHECK(state[7] == 7);
    return opaque(std::malloc(size));
  }
};

struct Job {
  struct promise_type {
    static void* operator new(std::size_t size) { return Allocator{{0, 1, 2, 3, 4, 5, 6, 7}}.allocate(size); }
    static void operator delete(void* frame) { std::free(frame); }
    Job get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<> handle;
};
NOINLINE Job body() { co_return; }

int main() {
  Job job = body();
  while (!job.handle.done()) job.handle.resume();
  job.handle.destroy();
  CHECK(last_size > 0);
  at_most("frame bytes", last_size, 24);
  std::puts("ok");
}
