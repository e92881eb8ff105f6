// A stack-passed struct with 16-byte alignment must keep that alignment in the frame,
// because it is read with aligned vector loads.
#include "coroutines.hpp"

struct alignas(16) Quad { long v[4]; };
Quad stored;
long tag_out;
NOINLINE LazyJob body(long tag, Quad q) {
  co_await std::suspend_always{};
  stored = q;
  tag_out = tag;
}
struct Promised {
  struct promise_type : LazyJob::promise_type {
    long word = 0;
    Promised get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
  };
  std::coroutine_handle<> h;
};
NOINLINE Promised shifted(Quad q) {
  co_await std::suspend_always{};
  stored = q;
}

static void finish(std::coroutine_handle<> h) { while (!h.done()) h.resume(); h.destroy(); }
int main() {
  finish(body(opaque(9L), Quad{{1, 2, 3, 4}}).h);
  CHECK(stored.v[0] == 1 && stored.v[3] == 4 && tag_out == 9);
  finish(shifted(Quad{{5, 6, 7, 8}}).h);
  CHECK(stored.v[0] == 5 && stored.v[3] == 8);
  std::puts("ok");
}
