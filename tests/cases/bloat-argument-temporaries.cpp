// A temporary that is passed by value takes no room in the frame once it is destroyed, though clang marks no
// scope on it.
#define BOUNDS_FOR_LINUX
#include "coroutines.hpp"
#include "counting-new.hpp"

static int alive;
struct Message {
  char text[200];
  NOINLINE explicit Message(int n) {
    if (n == 1) throw n;
    opaque(text)[199] = n, ++alive;
  }
  Message(const Message&) = delete;
  NOINLINE ~Message() { opaque(text)[199] = 0, --alive; }
};

static int sum;
NOINLINE static void send(Message message) {
  if (opaque(message.text)[199] == 2) throw 2;
  sum += message.text[199];
}

static Job sender() {
  for (int n = 0; n < opaque(5); ++n) {
    try {
      send(Message(n));
    } catch (int) {
      sum += 100;
    }
    co_await std::suspend_always{};
  }
}

int main() {
  Job job = opaque(sender)();
  at_most("frame", last_size, 32);
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
  CHECK(sum == 207 && alive == 0);
  std::puts("ok");
}
