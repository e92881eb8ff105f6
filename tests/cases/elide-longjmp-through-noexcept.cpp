// A call that cannot unwind may still leave by longjmp, past the destroy of a published frame.
// allocated: publishing in two_calls_down: by longjmp
// allocated: publishing in through_a_pointer: by longjmp
// allocated: publishing in from_a_library_callback: by longjmp
// allocated: publishing in retried: uses setjmp
#include <csetjmp>

#include "owners.hpp"

static std::jmp_buf landing;
static std::coroutine_handle<> published[2];
static long result;

static LazyJob publishing(long n) { co_await Park{}; result = n; }
NOINLINE static void bail_out(bool really) noexcept { if (really) std::longjmp(landing, 1); }
NOINLINE static void middle(bool really) noexcept { bail_out(really); result = 0; }

// The creator never stores the handle: the coroutine publishes itself.
NOINLINE static void two_calls_down() noexcept {
  auto h = publishing(41).h;
  h.resume();
  middle(opaque(true));
  h.destroy();
}
NOINLINE static void through_a_pointer() noexcept {
  auto h = publishing(42).h;
  h.resume();
  opaque(&bail_out)(true);
  h.destroy();
}
NOINLINE static void from_a_library_callback() noexcept {
  auto h = publishing(43).h;
  h.resume();
  int pair[2] = {};
  std::qsort(pair, 2, sizeof(int), [](const void*, const void*) noexcept { bail_out(true); return 0; });
  h.destroy();
}

NOINLINE static void check(void (*creator)() noexcept, long expected) {
  if (setjmp(landing) == 0) { creator(); CHECK(false); }
  scrub_stack();
  std::coroutine_handle<> h = parked;
  h.resume();
  CHECK(h.done() && result == expected);
  h.destroy();
}

// The jump lands in the creator itself, which makes a second frame at the same call site.
NOINLINE static void retried() {
  static int attempts;
  setjmp(landing);
  int attempt = attempts++;
  auto h = publishing(50 + attempt).h;
  h.resume();
  published[attempt] = parked;
  bail_out(attempt == 0);
  published[0].resume();
  CHECK(result == 50 && !h.done());
  published[0].destroy();
  h.destroy();
}

int main() {
  check(two_calls_down, 41);
  check(through_a_pointer, 42);
  check(from_a_library_callback, 43);
  retried();
  CHECK(live_blocks() == 0);
  std::puts("ok");
}
