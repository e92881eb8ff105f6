// An owner that is destroyed on every way out says nothing of its first frame once other code can
// replace or release the handle: that frame must outlive the function that made it.
// allocated: count_from in replaced: stored in a global variable
// allocated: count_from in released: its owner is given to unknown code
// allocated: count_from in released_as_bytes: stored in a global variable
// allocated: count_from in released_through_global: the address of its owner is kept
// allocated: count_from in released_by_a_destructor: stored in a global variable
#include <initializer_list>

#include "owners.hpp"

static Generator kept = no_generator();
static Generator* registered;

NOINLINE static void replace(Generator& g) { assign(kept, std::move(g)); assign(g, count_from(100)); }
NOINLINE static void release(Generator& g) noexcept { kept.h = std::exchange(g.h, nullptr); }
NOINLINE static void release_registered() noexcept { release(*registered); }
NOINLINE static void release_bytes(std::uintptr_t owner) noexcept {
  std::memcpy(&kept.h, reinterpret_cast<void*>(owner), sizeof kept.h);
  std::memset(reinterpret_cast<void*>(owner), 0, sizeof kept.h);
}

NOINLINE static void replaced() { Generator g = count_from(1); pull(g); replace(g); CHECK(pull(g) == 100); }
NOINLINE static void released() { Generator g = count_from(1); pull(g); opaque(&release)(g); }
NOINLINE static void released_as_bytes() { Generator g = count_from(1); pull(g); release_bytes(std::uintptr_t(&g.h)); }
NOINLINE static void released_through_global() {
  Generator g = no_generator();
  registered = &g;
  assign(g, count_from(1));
  pull(g);
  release_registered();
}
NOINLINE static void released_by_its_own_body() {
  Generator g = []() -> Generator { release(*registered); co_yield 1; co_yield 2; }();
  registered = &g;
  g.h.resume();
}
NOINLINE static void released_by_a_destructor() {
  Generator g = count_from(1);
  struct Guard { Generator& g; NOINLINE ~Guard() { release(g); } } guard{g};
  pull(g);
}

struct Release : std::suspend_always {
  Generator& g;
  bool await_suspend(std::coroutine_handle<>) noexcept { release(g); return false; }
};
NOINLINE static void released_by_an_awaiter() {
  []() -> Task { Generator g = count_from(1); pull(g); co_await Release{{}, g}; co_return 0; }().run();
}
NOINLINE static void released_while_suspended() {
  Task parent = []() -> Task { Generator g = count_from(1); registered = &g; pull(g); co_await Park{}; co_return 0; }();
  parent.h.resume();
  release_registered();
}

int main() {
  for (auto creator : {replaced, released, released_as_bytes, released_through_global, released_by_its_own_body,
                       released_by_a_destructor, released_by_an_awaiter, released_while_suspended}) {
    creator();
    CHECK(pull_last(kept) == 2);
    CHECK(live_blocks() == 0);
  }
  std::puts("ok");
}
