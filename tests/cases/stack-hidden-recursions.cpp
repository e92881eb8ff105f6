// A function that comes back to itself by a callback of the C library, or by a transfer, gains little stack. Nor does a
// large promise go on the stack once its coroutine's only await is fused.
// targets: x86_64 i686 aarch64
#include "coroutines.hpp"

static char *top, *bottom;
static int depth;
NOINLINE static void probe() {
  bottom = static_cast<char*>(__builtin_frame_address(0));
  if (!top) top = bottom;
}
static Task one() { co_return 1; }
static Task parse() { char page[4000]; opaque(+page); co_await one(); co_return *opaque(page) = 1; }

static int compare(const void*, const void*) {
  probe();
  parse().run();
  int members[2] = {};
  if (depth--) std::qsort(members, 2, sizeof(int), compare);
  return opaque(0);
}

static Task* listener;
struct Jump : std::suspend_always { std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return listener->h; } };
static Task hop() { co_await parse(); co_await Jump{}; co_return 0; }
NOINLINE static void handle();
NOINLINE static Task listen() { handle(); co_return 0; }
static void handle() {
  probe();
  if (!depth--) return;
  Task next = listen();
  listener = &next;
  hop().h.resume();
  opaque(0);
}

struct Logged {
  struct promise_type {
    char log[4000];
    promise_type() { opaque(+log); }
    Logged get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
};
NOINLINE static Logged walk() {
  co_await one();
  probe();
  if (depth--) walk();
  opaque(0);
}

static void check(const char* what, void (*recursion)()) {
  top = nullptr, depth = 100;
  recursion();
  CHECK(depth == -1);
  at_most(what, (top - bottom) / 100, 2500);
}

int main() {
  check("stack through qsort", [] { compare(nullptr, nullptr); });
  check("stack through a transfer", handle);
  check("stack of a promise", [] { walk(); });
  std::puts("ok");
}
