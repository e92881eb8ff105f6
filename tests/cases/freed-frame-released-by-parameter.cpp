// A parameter or the promise releases the arena that the frame is in, and `operator delete` leaves such blocks alone.
// So nothing may be written to the frame once those destructors have begun, whichever allocator it is from.
// flags:
// flags: -DIN_PROMISE
#include "coroutines.hpp"
#include <new>
#include <utility>

constexpr std::size_t page = 65536;
static char* arena;
static bool in_arena(void* block) { return block == arena; }

struct Lease {
  bool holds = true;
  Lease() {
    arena = static_cast<char*>(mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  }
  Lease(Lease&& other) noexcept : holds(std::exchange(other.holds, false)) {}
  NOINLINE ~Lease() { if (holds) CHECK(mprotect(arena, page, PROT_NONE) == 0); }
};

// The global `operator delete` is in sight, but is called only for blocks that did not fit.
struct WithFallback {
  static void* operator new(std::size_t size) { return opaque(size) <= page ? arena : ::operator new(size); }
  static void operator delete(void* block) { if (!in_arena(block)) ::operator delete(block); }
};

template <class Final> struct Leased {
  struct promise_type : WithFallback {
#ifdef IN_PROMISE
    Lease lease;
    promise_type(Lease& given) : lease(std::move(given)) {}
#endif
    Leased get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<> h;
};

#ifdef IN_PROMISE
using Parameter = Lease&&;
#else
using Parameter = Lease;
#endif

static int steps;
template <class Final> NOINLINE static Leased<Final> work(Parameter) {
  co_await std::suspend_always{};
  ++steps;
}

int main() {
  work<std::suspend_never>(Lease()).h.resume();
  work<std::suspend_never>(Lease()).h.destroy();
  work<std::suspend_always>(Lease()).h.destroy();
  auto finished = work<std::suspend_always>(Lease()).h;
  finished.resume();
  finished.destroy();
  CHECK(steps == 2);
  std::puts("ok");
}
