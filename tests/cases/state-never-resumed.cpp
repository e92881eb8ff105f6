// A coroutine that is never resumed has a resume function with nothing to do. That still has an address
// of its own, or lld would give its unwind table to the next function.
#include "coroutines.hpp"

static void* const* header;
struct Watched {
  struct promise_type : Job::promise_type {
    Watched get_return_object() noexcept {
      auto handle = std::coroutine_handle<promise_type>::from_promise(*this);
      header = static_cast<void* const*>(handle.address());
      return {handle};
    }
  };
  std::coroutine_handle<promise_type> h;
};

NOINLINE static Watched never_waits() {
  CHECK(opaque(header)[0] != opaque(header)[1]);
  co_return;
}

int main() {
  never_waits().h.destroy();
  std::puts("ok");
}
