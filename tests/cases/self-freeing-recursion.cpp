// A task that destroys itself in its final awaiter has that destroy inlined. Its parameter is destroyed and its frame
// freed once, before the parent goes on. The same code frees nothing where the frame is part of its parent's.
// fused when finished: count in count
// flags:
// flags: -DELIDABLE
// since 20: elided: count in root
#include "owners.hpp"
#include "room.hpp"
#include "self-freeing-task.hpp"
#include "trace.hpp"

struct Token {
  char event;
  explicit Token(char e) : event(e) {}
  Token(Token&& o) noexcept : event(std::exchange(o.event, 0)) {}
  ~Token() { if (event) note(event); }
};

static SelfFreeingTask count(long depth, Token) {
  NoteAtExit local{'l'};
  if (depth == 0) {
    co_await Park{};
    co_return 0;
  }
  long below = co_await count(depth - 1, Token('0' + depth - 1));
  note('+');
  co_return below + 1;
}
NOINLINE static SelfFreeingTask root(long depth) { co_return co_await count(depth, Token('r')); }

int main() {
  SelfFreeingTask task = root(opaque(2L));
  task.start();
  unpark();
  CHECK(!task.h && task.value == 2 && traced("l0+l1+lr") && live_blocks() == 0);

  // Destroyed from outside, each is in another state than the inlined code is for.
  root(opaque(0L)).start();
  CHECK(traced("lr") && live_blocks() == 0);
  std::puts("ok");
}
