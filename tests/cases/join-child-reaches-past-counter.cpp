// A wrapper of a join has a pointer to the counter, and can get from there to the handles beside it. It may move one
// to a global, which then outlives the parent, or exchange the two.
// allocated: wrap<Task> in root<Steal>
// allocated: wrap in root<StealUnseen>
// elided: wrap in root<Leave>
#include "join.hpp"
#include "owners.hpp"
#include "room.hpp"

static std::coroutine_handle<Branch::promise_type> stolen;
struct Leave { static void meddle(Join&) noexcept {} };
struct Steal { static void meddle(Join& join) noexcept { stolen = std::exchange(join.first.h, nullptr); } };
struct StealUnseen { static void meddle(Join& join) noexcept { opaque(&Steal::meddle)(join); } };
struct Swap { static void meddle(Join& join) noexcept { std::swap(join.first.h, join.second.h); } };

template <class Meddler> struct Meddle : std::suspend_always {
  bool await_suspend(std::coroutine_handle<Branch::promise_type> h) noexcept {
    Meddler::meddle(*static_cast<Join*>(h.promise().latch));
    return false;
  }
  long await_resume() noexcept { return 1; }
};

static Task constant(long n) { co_return n; }
template <class Meddler> NOINLINE static Task root(long n) {
  Join both = join(constant(n), Meddle<Meddler>{});
  co_await both;
  co_return both.first.value() * 100 + both.second.value();
}

template <class Thief> static void check_theft() {
  CHECK(root<Thief>(opaque(7L)).run() == 1);
  scrub_stack();
  CHECK(stolen.done() && stolen.promise().value == 7);
  stolen.destroy();
}

int main() {
  CHECK(root<Leave>(opaque(7L)).run() == 701);
  CHECK(root<Swap>(opaque(7L)).run() == 107);
  check_theft<Steal>();
  check_theft<StealUnseen>();
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
