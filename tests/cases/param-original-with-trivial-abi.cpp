// A parameter keeps its value after a suspend, also if it came in registers and the first call destroys the original.
#include "coroutines.hpp"

constexpr int N = 16;
struct Bytes { char b[N]; };
const void* volatile last;
struct [[clang::trivial_abi]] Key {
  Bytes bytes;
  Key() = default;
  Key(const Key& o) noexcept : bytes(o.bytes) {}
  NOINLINE ~Key() { last = this; last = nullptr; }
};
static std::coroutine_handle<> waiting;
struct Wait : std::suspend_always { void await_suspend(std::coroutine_handle<> h) noexcept { waiting = h; } };
Bytes finished;
NOINLINE Job job(Key key) {
  co_await Wait{};
  finished = key.bytes;
}
int main() {
  Key key;
  for (int i = 0; i < N; ++i) key.bytes.b[i] = opaque(i + 1);
  Job j = job(key);
  scrub_stack();
  resume_deeper(waiting);
  for (int i = 0; i < N; ++i) CHECK(finished.b[i] == i + 1);
  j.h.destroy();
  std::puts("ok");
}
