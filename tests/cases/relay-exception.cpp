// An exception that the innermost stage stores unwinds each stage in turn. One that it lets out
// goes to the resumer, past the handlers of the other stages, which stay suspended.
// detoured: passed<BasicStream<false>> in consume
// fused: passed<BasicStream<true>> in consume
// fused: numbers<BasicStream<true>> in consume
#include "room.hpp"
#include "stream.hpp"
#include "trace.hpp"

template <class S> static S numbers(bool waits) {
  NoteAtExit exit{'n'};
  co_yield 1;
  if (waits) co_await Park{};
  throw 7;
}
template <class S> static S passed(S in, char name) {
  NoteAtExit exit{name};
  while (co_await in.next()) co_yield in.value();
}
template <class S> NOINLINE static Task consume(bool waits) {
  S in = passed(passed(numbers<S>(waits), 'a'), 'b');
  try {
    while (co_await in.next()) note('v');
  } catch (int) {
    note('c');
  }
  co_return 0;
}

template <class S> static void run(bool waits, const char* running, const char* destroying) {
  {
    Task task = consume<S>(opaque(waits));
    try {
      task.h.resume();
      if (waits) unpark();
    } catch (int) {
      note('r');
    }
    CHECK(traced(running));
  }
  CHECK(traced(destroying) && live_blocks() == 0);
}

int main() {
  for (bool waits : {false, true}) {
    run<BasicStream<false>>(waits, "vnabc", "");
    run<BasicStream<true>>(waits, "vnr", "ba");
  }
  std::puts("ok");
}
