// In one turn of a loop, a child's awaiter calls unknown code. That finds the parent suspended, with the values of
// that turn, and may resume it, destroy it, finish the child on the spot, or transfer elsewhere.
// detoured: child in parent
#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

using Handle = std::coroutine_handle<>;
using Root = BasicJob<std::suspend_always, std::suspend_always, Guarded>;
static Handle root, bystander;
Handle (*unknown)(Handle) noexcept;

struct CallUnknown : std::suspend_always {
  Handle await_suspend(Handle h) noexcept { return unknown(h); }
};
static Task child(long n) {
  NoteAtExit local{'c'};
  if (n == 1) co_await CallUnknown{};
  co_return n + 1;
}
NOINLINE static Root parent(long turns) {
  for (long n = 0; n < turns; ++n) {
    NoteAtExit local{char('x' + n)};
    note('0' + co_await child(n));
  }
}
static LazyJob stand_by() { note('b'); co_return; }

static void check(Handle (*action)(Handle) noexcept, const char* expected) {
  unknown = action;
  root = parent(opaque(3L)).h;
  root.resume();
  note('|');
  if (parked) unpark();
  if (root) {
    CHECK(root.done());
    root.destroy();
  }
  CHECK(traced(expected) && live_frames == 0);
}

int main() {
  bystander = stand_by().h;
  check([](Handle h) noexcept { return h; }, "c1xc2yc3z|");
  check([](Handle h) noexcept -> Handle { return h.resume(), std::noop_coroutine(); }, "c1xc2yc3z|");
  check([](Handle h) noexcept { return parked = h, bystander; }, "c1xb|c2yc3z");
  // The parent goes on without a result, and destroys the suspended child.
  check([](Handle) noexcept { return root; }, "c1x0cyc3z|");
  check([](Handle) noexcept -> Handle { return root.resume(), std::noop_coroutine(); }, "c1x0cyc3z|");
  check([](Handle) noexcept -> Handle { return std::exchange(root, nullptr).destroy(), std::noop_coroutine(); }, "c1xcy|");
  bystander.destroy();
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
