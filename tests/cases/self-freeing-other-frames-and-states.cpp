// The destroy in an awaiter is not always that of a finished frame, nor of its own: the same awaiter also runs in the
// middle of the body, and may destroy another frame of the same coroutine, or one of another.
// fused when finished: worker in worker
#include "owners.hpp"
#include "room.hpp"
#include "trace.hpp"

using Handle = std::coroutine_handle<>;
static Handle victim;

struct Quit : std::suspend_always {
  Handle await_suspend(Handle h) noexcept {
    if (Handle other = std::exchange(victim, nullptr)) other.destroy();
    h.destroy();
    return std::noop_coroutine();
  }
};
using Worker = BasicJob<std::suspend_always, Quit, Guarded>;

enum Way { Finishes, Quits, Waits };
static Worker worker(Way way, char event) {
  NoteAtExit local{event};
  if (way == Quits) co_await Quit{};
  if (way == Waits) co_await std::suspend_always{};
  note('.');
}
NOINLINE static Job stranger() { NoteAtExit local{'s'}; co_await std::suspend_always{}; }

static void check(Way way, const char* expected) {
  opaque(worker)(way, 'a').h.resume();
  CHECK(traced(expected) && live_frames == 0 && live_blocks() == 0);
}

int main() {
  check(Finishes, ".a");
  check(Quits, "a");
  for (Way way : {Finishes, Quits}) {
    Handle waiting = opaque(worker)(Waits, 'w').h;
    waiting.resume();
    victim = waiting;
    check(way, way == Quits ? "wa" : ".aw");
    victim = stranger().h;
    check(way, way == Quits ? "sa" : ".as");
  }
  std::puts("ok");
}
