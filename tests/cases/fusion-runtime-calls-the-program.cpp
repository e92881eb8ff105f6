// What a child asks of the runtime may run the program's own code, which may resume the suspended parent:
// the destructor of an exception, a placement or replaced allocator, and the new-handler.
// fused: child<&idles()> in parent
// not fused: child<&catches()> in parent: not yet suspended
// not fused: child<&releases()> in parent: not yet suspended
// not fused: child<&places()> in parent: not yet suspended
// not fused: child<&unplaces()> in parent: not yet suspended
// not fused: child<&allocates()> in parent: not yet suspended
// not fused: child<&frees()> in parent: not yet suspended
// not fused: child<&exhausts()> in parent: not yet suspended
// It needs a new-handler, which the library for Windows lacks.
// except: windows
#include <exception>
#include <new>

#include "coroutines.hpp"

static std::coroutine_handle<> waiter;
static void wake() noexcept {
  if (auto parent = waiter) waiter = {}, parent.resume();
}

struct Waking { ~Waking() { wake(); } };
struct Pool {};
static char pool[16];
// Neither is volatile, which alone would prevent fusion.
void* kept;
std::size_t too_much = std::size_t(-1) / 4 * 3;

std::exception_ptr stored;

NOINLINE void* operator new(std::size_t, Pool) noexcept { return wake(), pool; }
NOINLINE void operator delete(void*, Pool) noexcept { wake(); }
NOINLINE void* operator new[](std::size_t) { return wake(), pool; }
NOINLINE void operator delete[](void*) noexcept { wake(); }

static void catches() { try { throw Waking{}; } catch (...) {} }
static void releases() { stored = nullptr; }
static void places() { kept = new (Pool{}) int; }
static void unplaces() { operator delete(pool, Pool{}); }
static void allocates() { kept = operator new[](4); }
static void frees() { operator delete[](pool); }
static void exhausts() { kept = operator new(too_much, std::nothrow); }
static void idles() { kept = pool; }

template <void Act()> static RethrowingTask child() {
  Act();
  co_await std::suspend_always{};
}

struct Run : std::suspend_always {
  RethrowingTask& task;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) noexcept { return waiter = h, task.h; }
};

static int starts, wakes;
template <void Act()> static RethrowingTask parent() {
  CHECK(++starts == 1);
  RethrowingTask inner = child<Act>();
  co_await Run{{}, inner};
  ++wakes;
  co_await std::suspend_always{};
}

template <void Act()> NOINLINE static void check(int expected = 1) {
  starts = wakes = 0;
  RethrowingTask task = opaque(parent<Act>)();
  task.h.resume();
  CHECK(wakes == expected);
}

int main() {
  check<idles>(0);
  waiter = {};
  stored = std::make_exception_ptr(Waking{});
  std::set_new_handler([] { wake(), std::set_new_handler(nullptr); });
  check<catches>(), check<releases>(), check<places>(), check<unplaces>();
  check<allocates>(), check<frees>(), check<exhausts>();
  std::puts("ok");
}
