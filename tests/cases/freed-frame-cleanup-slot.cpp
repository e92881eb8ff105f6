// Early exits that branch through always_inline destructors, and the code that follows
// the end of the coroutine, must not read the frame once it is freed.
#include "coroutines.hpp"

static int trail;
struct Mark {
  int digit;
  __attribute__((always_inline)) ~Mark() { if (digit) trail = trail * 10 + digit; }
};
struct Maybe {
  int how;
  bool await_ready() noexcept { return how == 0; }
  void await_suspend(std::coroutine_handle<> h) noexcept { how == 1 ? h.resume() : h.destroy(); }
  void await_resume() noexcept {}
};

NOINLINE static GuardedJob body(int how, int leave) {
  Mark a{1};
  for (int i = 0; i < 2; ++i) {
    Mark b{2};
    if (leave == 0) co_return;
    {
      Mark c{3};
      co_await Maybe{how};
      if (leave == 1) co_return;
      if (leave == 2) break;
      if (leave == 3) continue;
    }
  }
}

int main() {
  for (int how = 0; how < 3; ++how)
    for (int leave = 0; leave < 5; ++leave) {
      trail = 0;
      body(opaque(how), opaque(leave));
      CHECK(trail == (leave == 0 ? 21 : leave < 3 || how == 2 ? 321 : 32321));
      CHECK(live_frames == 0);
    }
  std::puts("ok");
}
