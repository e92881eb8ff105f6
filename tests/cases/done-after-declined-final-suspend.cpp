// A final suspend that is called off leaves the coroutine done, as the destructor of its promise can see.
#include "coroutines.hpp"
#include <initializer_list>

static int seen_done;

template <class Allocator> struct Declining {
  struct promise_type : Allocator {
    bool has_saved = false;
    struct Final {
      bool ready;
      bool await_ready() noexcept { return ready; }
      bool await_suspend(std::coroutine_handle<promise_type> h) noexcept {
        h.promise().has_saved = true;
        return opaque(false);
      }
      void await_resume() noexcept {}
    };
    bool ready;
    promise_type(bool ready) : ready(ready) {}
    NOINLINE ~promise_type() {
      if (has_saved) seen_done += std::coroutine_handle<promise_type>::from_promise(*this).done();
    }
    Declining get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Final final_suspend() noexcept { return {ready}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::abort(); }
  };
  std::coroutine_handle<> h;
};

template <class Allocator> NOINLINE static Declining<Allocator> work(bool) { co_return; }

int main() {
  for (bool ready : {false, true}) {
    work<Guarded>(opaque(ready)).h.resume();
    work<GlobalNew>(opaque(ready)).h.resume();
  }
  CHECK(seen_done == 2);
  std::puts("ok");
}
