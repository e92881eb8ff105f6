// A grandchild's await_suspend hands it to a thread that finishes it and all its ancestors, and frees
// their frames, before await_suspend returns. The first thread must leave without touching any.
// detoured: grandchild in child
// detoured: child in parent
#include "owners.hpp"
#include "trace.hpp"

struct HopVoid : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { resume_elsewhere(h); }
};
struct HopBool : std::suspend_always {
  bool await_suspend(std::coroutine_handle<> h) noexcept { resume_elsewhere(h); return opaque(true); }
};
struct HopHandle : std::suspend_always {
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> h) noexcept { resume_elsewhere(h); return std::noop_coroutine(); }
};

static thread_local long per_thread;
static long result;

template <class Hop> static Task grandchild(long n, bool hop) {
  NoteAtExit local{'g'};
  if (hop) co_await Hop{};
  co_return n + 1;
}
template <class Hop> static Task child(long n, bool hop) {
  NoteAtExit local{'c'};
  long kept = opaque(n * 100);
  co_return kept + co_await grandchild<Hop>(n, hop);
}
template <class Hop> static GuardedJob parent(int hop_at) {
  NoteAtExit local{'p'};
  long sum = 0;
  pthread_t first = pthread_self();
  for (int i = 0; i < 3; ++i) {
    sum += co_await child<Hop>(i, i == hop_at);
    ++per_thread;
    CHECK((pthread_self() == first) == (i < hop_at));
  }
  result = sum;
}

template <class Hop> static void check() {
  for (int hop_at = 0; hop_at <= 3; ++hop_at) {
    result = per_thread = 0;
    parent<Hop>(opaque(hop_at));
    CHECK(result == 306 && per_thread == hop_at);
    CHECK(traced("gcgcgcp"));
    CHECK(live_frames == 0 && live_blocks() == 0);
  }
}

int main() {
  check<HopVoid>();
  check<HopBool>();
  check<HopHandle>();
  std::puts("ok");
}
