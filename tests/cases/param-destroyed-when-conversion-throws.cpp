// When the conversion of the return object throws, the copies of the parameters are destroyed where they were built.
#include "coroutines.hpp"

static int alive;
struct Anchored {
  Anchored* self = this;
  Anchored() { ++alive; }
  Anchored(const Anchored&) { ++alive; }
  NOINLINE ~Anchored() { CHECK(opaque(self) == this); --alive; }
};

struct Result { long value; };
struct Pending {
  operator Result() const {
    if (opaque(true)) throw 1;
    return {5};
  }
};
template <> struct std::coroutine_traits<Result, Anchored> {
  struct promise_type : Guarded {
    Pending get_return_object() { return {}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
};

NOINLINE static Result job(Anchored) { co_return; }

int main() {
  bool is_caught = false;
  try { job({}); } catch (int) { is_caught = true; }
  CHECK(is_caught);
  // Clang 21 emits no cleanup for this exception.
#if __clang_major__ >= 22
  CHECK(alive == 0 && live_frames == 0);
#endif
  std::puts("ok");
}
