// A block from alloca lives until the coroutine ends, though an inlined callee restores the stack on a later turn.
#include "coroutines.hpp"

struct Node { Node* next; long value; };
static long total;
NOINLINE static void touch(char* bytes, long count) { opaque(bytes)[count - 1] = 1, ++total; }
__attribute__((always_inline)) static inline void with_scratch(long count) {
  touch(static_cast<char*>(__builtin_alloca(count)), count);
}

static Node* list;
NOINLINE static void push(void* memory, long value) {
  Node* node = static_cast<Node*>(memory);
  *node = {list, value}, list = node;
}
NOINLINE static long sum() { return list->value + (list->next ? list->next->value : 0); }

NOINLINE static LazyJob job(long size, long turns) {
  for (long turn = 0;; ++turn) {
    with_scratch(size);
    co_await std::suspend_always{};
    if (turn == turns) break;
    push(__builtin_alloca(size), 40 + turn);
  }
  CHECK(sum() == 81);
}

int main() {
  LazyJob running = job(opaque(32), opaque(2));
  while (!running.h.done()) running.h.resume(), scrub_stack();
  running.h.destroy();
  std::puts("ok");
}
