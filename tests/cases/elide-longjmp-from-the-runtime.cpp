// A published frame outlives a longjmp out of code that the runtime calls, or that is named like the runtime.
// allocated: job in creator: by longjmp
// It needs a new-handler, which the library for Windows lacks.
// except: windows
#include <csetjmp>
#include <new>

#include "coroutines.hpp"

static std::jmp_buf landing;
[[noreturn]] static void jump() noexcept { std::longjmp(landing, 1); }

struct Arena {};
NOINLINE void* operator new(std::size_t, Arena) noexcept { return opaque(true) ? jump(), nullptr : &landing; }
NOINLINE void operator delete[](void*) noexcept { if (opaque(true)) jump(); }
void* volatile kept;
volatile std::size_t too_much = std::size_t(-1) / 4 * 3;

static void places() { kept = new (Arena{}) int; }
static void frees() { operator delete[](kept); }
static void exhausts() { kept = operator new(too_much, std::nothrow); }

static std::coroutine_handle<> waiting;
struct Wait : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { waiting = h; }
};
static long result;
static Job job(long n) { co_await Wait{}; result = n; }

template <void Act()> NOINLINE static void creator(long n) noexcept {
  auto h = job(n).h;
  Act();
  h.destroy();
}

NOINLINE static void check(void (*create)(long), long n) {
  if (setjmp(landing) == 0) { create(n); CHECK(false); }
  scrub_stack();
  waiting.resume();
  waiting.destroy();
  CHECK(result == n);
}

int main() {
  std::set_new_handler(jump);
  check(creator<places>, 1);
  check(creator<frees>, 2);
  check(creator<exhausts>, 3);
  std::puts("ok");
}
