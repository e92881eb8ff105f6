// Inside a final await_suspend the coroutine is done and its waiting ancestors are not, whether the
// question is asked inline, by a callee or through a global. At any other suspend it is not done.
// fused: child<(Ask)0> in parent
// elided: child in parent
#include "owners.hpp"

static int finals, done_parents;
static std::coroutine_handle<> watched;
NOINLINE static bool is_done(void* frame) noexcept { return std::coroutine_handle<>::from_address(frame).done(); }
NOINLINE static bool watched_is_done() noexcept { return watched.done(); }

enum Ask { Inline, ByCallee, ThroughGlobal };
template <Ask ask> static bool done(std::coroutine_handle<> h) noexcept {
  if (ask == Inline) return h.done();
  if (ask == ByCallee) return is_done(h.address());
  watched = h;
  return watched_is_done();
}

// One awaiter serves for yields and for the end, and tells them apart by done().
template <Ask ask> struct Asking {
  struct promise_type {
    std::coroutine_handle<> parent = std::noop_coroutine();
    bool finished = false;
    struct ToParent : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept {
        finals += h.promise().finished = done<ask>(h);
        done_parents += done<ask>(h.promise().parent);
        return h.promise().parent;
      }
    };
    Asking get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ToParent final_suspend() noexcept { return {}; }
    ToParent yield_value(int) noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<promise_type> h;
  ~Asking() { h.destroy(); }
  bool await_ready() noexcept { return h.done(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> p) noexcept { h.promise().parent = p; return h; }
  bool await_resume() noexcept { CHECK(h.done() == h.promise().finished); return h.done(); }
};

template <Ask ask> static Asking<ask> child(int yields) { while (yields--) co_yield 0; }
template <Ask ask> static Asking<ask> parent() {
  CHECK(co_await child<ask>(0));
  Asking<ask> named = child<ask>(opaque(2));
  int yields = 0;
  while (!co_await named) ++yields;
  CHECK(yields == 2);
  CHECK(co_await named);
}

template <Ask ask> static void check() {
  finals = 0;
  Asking<ask> task = parent<ask>();
  task.h.resume();
  CHECK(task.await_resume() && finals == 3 && done_parents == 0);
}

int main() {
  check<Inline>();
  check<ByCallee>();
  check<ThroughGlobal>();
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
