// Once operator new is inlined, the frame pointer is a parameter. It and the parameters that the
// allocator read must keep their values after a suspend.
#include "coroutines.hpp"

struct InPlace {
  static void* operator new(std::size_t n, void* storage, std::size_t capacity, double scale, bool strict) {
    CHECK(n * scale <= capacity && strict);
    return storage;
  }
  static void operator delete(void*) {}
};

alignas(16) static char buffers[2][512];
static int finished;

NOINLINE static BasicJob<std::suspend_always, std::suspend_never, InPlace> body(void* storage, std::size_t capacity, double scale, bool strict) {
  for (int i = 0; i < 2; ++i) {
    CHECK(storage == buffers[512 - capacity] && scale == 513 - capacity && strict);
    co_await std::suspend_always{};
  }
  ++finished;
}

int main() {
  std::coroutine_handle<> handles[2];
  for (int i = 0; i < 2; ++i) handles[i] = body(opaque(+buffers[i]), opaque(512 - i), opaque(i + 1), opaque(true)).h;
  for (int turn = 0; turn < 6; ++turn) resume_deeper(handles[turn % 2]);
  CHECK(finished == 2);
  std::puts("ok");
}
