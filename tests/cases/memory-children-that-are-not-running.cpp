// A sleeping parent holds few bytes for a child that may be gone, is one of several, or has done with its own child.
// flags:
// flags: -DELIDABLE
#include "coroutines.hpp"
#include <optional>

static std::size_t held;
NOINLINE void* operator new(std::size_t size) {
  auto* block = static_cast<std::size_t*>(std::malloc(size + 16));
  held += *block = size;
  return reinterpret_cast<char*>(block) + 16;
}
NOINLINE void operator delete(void* frame) noexcept {
  auto* block = reinterpret_cast<std::size_t*>(static_cast<char*>(frame) - 16);
  held -= *block, std::free(block);
}
NOINLINE void operator delete(void* frame, std::size_t) noexcept { operator delete(frame); }

static std::coroutine_handle<> reader;
struct Read : std::suspend_always { void await_suspend(std::coroutine_handle<> h) { reader = h; } };
template <int size, int kind = 0> static Task receive() {
  char packet[size];
  opaque(+packet);
  co_await Read{};
  co_return *opaque(packet) = kind;
}

static Generator backlog() { char page[3000]; opaque(+page); co_yield 1; opaque(+page); }
NOINLINE static Task may_be_gone() {
  std::optional<Generator> pending(backlog());
  for (;;) {
    co_await Read{};
    if (pending && !pending->next()) pending.reset();
  }
}

static Task dispatch(int kind) { return kind == 0 ? receive<1000, 0>() : kind == 1 ? receive<1000, 1>() : receive<1000, 2>(); }
NOINLINE static Task one_of_several() { for (;;) co_await dispatch(opaque(1)); }

NOINLINE static Task rarely_in_loop() {
  for (;;) {
    co_await Read{};
    if (opaque(false)) co_await receive<3000>();
  }
}

static Task open_session() { Task step = receive<30000>(); co_return co_await step; }
NOINLINE static Task keeps_finished() {
  Task session = open_session();
  co_await session;
  for (;;) co_await Read{};
}

static void check(const char* what, Task (*parent)(), std::size_t bound) {
  Task task = parent();
  task.h.resume();
  for (int wake = 0; wake < 5; ++wake) reader.resume();
  at_most(what, opaque(held), bound);
}

int main() {
  check("may be gone", may_be_gone, 400);
  check("one of several", one_of_several, 1500);
  check("rarely in a loop", rarely_in_loop, 400);
  check("keeps a finished child", keeps_finished, 400);
  std::puts("ok");
}
