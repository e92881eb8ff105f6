// On 32-bit x86, clang passes a frame to its resume and destroy functions in ecx, and g++ passes it on the stack.
// Compiled twice, once with -DFIRST. Each side uses the other's coroutines in the ways that work all the same.
#include "check.hpp"

#ifdef FIRST
#define SELF first
#define OTHER second
#else
#define SELF second
#define OTHER first
#endif

struct Counter {
  struct promise_type {
    promise_type() = default;
    long long value = 0;
    Counter get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(long long v) noexcept { value = v; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
};

#define DECLARE_SIDE(name)   \
  namespace name {           \
  Counter count();           \
  void resume(void* frame);  \
  void destroy(void* frame); \
  void check();              \
  }
DECLARE_SIDE(first)
DECLARE_SIDE(second)

Counter SELF::count() { co_yield 1; co_yield 2; }

// The members of a handle are inline functions, of which the linker would keep one compiler's copy for both.
void SELF::resume(void* frame) { __builtin_coro_resume(frame); }
void SELF::destroy(void* frame) { __builtin_coro_destroy(frame); }

#ifdef __clang__
#define CONVENTION __attribute__((fastcall))
#define OTHERS_CONVENTION
#else
#define CONVENTION
#define OTHERS_CONVENTION __attribute__((fastcall))
#endif

struct ByHand {
  void(CONVENTION* resume)(ByHand*), (CONVENTION* destroy)(ByHand*);
  int events;
};
CONVENTION static void wake(ByHand* self) { self->events += 1; }
CONVENTION static void drop(ByHand* self) { self->events += 10; }

void SELF::check() {
  auto h = OTHER::count().h;
  CHECK(!h.done() && h.promise().value == 1 && h.from_promise(h.promise()) == h);
  OTHER::resume(h.address());
  CHECK(!h.done() && h.promise().value == 2);
  using Resume = void(OTHERS_CONVENTION*)(void*);
  (*static_cast<Resume*>(h.address()))(h.address());
  CHECK(h.done());
  OTHER::destroy(h.address());

  ByHand frame{wake, drop, 0};
  SELF::resume(opaque(&frame));
  SELF::destroy(opaque(&frame));
  CHECK(frame.events == 11);
}

#ifdef FIRST
int main() {
  first::check();
  second::check();
  std::puts("ok");
}
#endif
