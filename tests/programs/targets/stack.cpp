// Prints the bytes of stack for each level of nested resumptions, and for each turn of a chain of transfers.
// The chain's child is in another file, which is this one compiled with -DCHILD.
#include "coroutines.hpp"

NOINLINE inline std::uintptr_t depth() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

Task child(std::uintptr_t& at);

#ifdef CHILD
Task child(std::uintptr_t& at) {
  at = depth();
  co_return 0;
}
#else
constexpr int TURNS = 100;
static std::uintptr_t depths[TURNS];

static unsigned long bytes_per_turn() { return (depths[1] - depths[TURNS - 1]) / (TURNS - 2); }

// Resumes the next coroutine inside await_suspend.
static std::coroutine_handle<> relays[TURNS];
struct Wakes : std::suspend_always {
  int turn;
  void await_suspend(std::coroutine_handle<>) {
    depths[turn] = depth();
    if (turn + 1 < TURNS) relays[turn + 1].resume();
    opaque(turn);
  }
};
NOINLINE static Task relay(int turn) {
  co_await Wakes{{}, turn};
  co_return 0;
}

NOINLINE static Task chain() {
  for (auto& at : depths) co_await child(at);
  co_return 0;
}

// Only its destruction needs more stack than there is.
struct Bulky {
  struct promise_type : Task::promise_type {
    __attribute__((always_inline)) ~promise_type() {
      char buffer[64 << 20];
      opaque(buffer + 0);
    }
    Bulky get_return_object() noexcept { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    struct Onward : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return opaque(relays[0]); }
    };
    Onward final_suspend() noexcept { return {}; }
  };
  std::coroutine_handle<> h;
};
NOINLINE static Bulky bulky() noexcept { co_return 0; }

int main() {
#ifdef BULKY
  relays[0] = std::noop_coroutine();
  opaque(bulky().h).resume();
#endif
  for (int turn = 0; turn < TURNS; ++turn) {
    Task task = relay(turn);
    relays[turn] = task.h;
    task.h = nullptr;
  }
  relays[0].resume();
  unsigned long nested = bytes_per_turn();
  for (auto sleeper : relays) sleeper.destroy();

  chain().run();
#ifdef BOUNDED
  CHECK(bytes_per_turn() == 0);
#endif
  std::printf("%lu %lu ok\n", nested, bytes_per_turn());
}
#endif
