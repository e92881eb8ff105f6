// The return object lives in the first call. A body that is resumed inside that call still reaches it by pointer.
#include "coroutines.hpp"

struct Result { long value; };
struct Pending {
  long value = 0;
  explicit Pending(long*& slot) { slot = &value; }
  Pending(const Pending&) = delete;
  ~Pending() {}
  operator Result() const { return {value}; }
};
struct GetSlot {};

template <> struct std::coroutine_traits<Result> {
  struct promise_type {
    long* slot;
    struct Slot : std::suspend_never { long* slot; long* await_resume() { return slot; } };
    Pending get_return_object() { return Pending(slot); }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    Slot yield_value(GetSlot) { return {{}, slot}; }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
};

struct RunNow : std::suspend_always {
  NOINLINE void await_suspend(std::coroutine_handle<> handle) { opaque(handle).resume(); }
};

NOINLINE static Result job() {
  long* out = co_yield GetSlot{};
  co_await RunNow{};
  *out = 42;
}

int main() {
  CHECK(job().value == 42);
  std::puts("ok");
}
