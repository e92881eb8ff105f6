// An exception from a grandchild reaches its ancestors' handlers only if the promise passes it on.
// If it leaves the grandchild instead, it goes to the caller of resume() and they stay suspended.
// fused: grandchild in child
// fused: child in parent
#include <exception>

#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

struct ForwardingTask {
  struct promise_type {
    std::exception_ptr error;
    std::coroutine_handle<> parent = std::noop_coroutine();
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().parent; }
    };
    ForwardingTask get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { error = std::current_exception(); }
  };
  std::coroutine_handle<promise_type> h;
  ~ForwardingTask() { h.destroy(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> p) { h.promise().parent = p; return h; }
  void await_resume() { if (h.promise().error) std::rethrow_exception(h.promise().error); }
};

template <class T> static T grandchild(bool wait) {
  NoteAtExit local{'g'};
  if (wait) co_await Park{};
  if (opaque(true)) throw 7;
}
template <class T, class Grandchild> static T child(bool wait) {
  NoteAtExit local{'c'};
  co_await grandchild<Grandchild>(wait);
  note('!');
}
template <class Child, class Grandchild> static ForwardingTask parent(bool wait) {
  NoteAtExit local{'p'};
  try {
    co_await child<Child, Grandchild>(wait);
    note('!');
  } catch (int) {
    note('H');
  }
}

template <class Child, class Grandchild> static void check(bool finishes, const char* expected) {
  for (int wait = 0; wait < 2; ++wait) {
    {
      ForwardingTask task = parent<Child, Grandchild>(opaque(wait));
      try {
        task.h.resume();
        if (wait) unpark();
      } catch (int) {
        note('R');
      }
      CHECK(task.h.done() == finishes);
    }
    CHECK(traced(expected));
    CHECK(live_blocks() == 0 && std::uncaught_exceptions() == 0 && !std::current_exception());
  }
}

int main() {
  check<ForwardingTask, ForwardingTask>(true, "gcHp");
  check<RethrowingTask, ForwardingTask>(false, "gcRp");
  check<ForwardingTask, RethrowingTask>(false, "gRcp");
  check<RethrowingTask, RethrowingTask>(false, "gRcp");
  std::puts("ok");
}
