// A program for -nostdlib: it has no C library, no thread pointer and no constructors. With -DRUNTIME, its allocator.
#include <coroutine>
#include <cstddef>

#ifdef RUNTIME
alignas(16) static char block[256];
void* operator new(std::size_t) { return block; }
void operator delete(void*, std::size_t) noexcept {}
#else
struct Bare {
  struct promise_type {
    Bare get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> h;
};

static volatile int left = 3;
[[gnu::noinline]] static Bare count_down() { co_return void(left = left - 1); }

extern "C" [[gnu::force_align_arg_pointer]] void _start() {
  while (left) count_down().h.resume();
  constexpr int exit_group = 231;
  asm volatile("syscall" : : "a"(exit_group), "D"(left));
}
#endif
