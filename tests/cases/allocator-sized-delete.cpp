// A promise's operator delete gets the pointer and the size of the matching operator new, on every
// way out, and the frame stays inside that size.
#include <cstring>

#include "coroutines.hpp"

struct Recording {
  static constexpr std::size_t fence = 64;
  static inline unsigned char* block;
  static inline std::size_t size;
  static inline int frees;

  NOINLINE static void* operator new(std::size_t n) {
    size = n;
    block = static_cast<unsigned char*>(std::malloc(n + fence));
    return std::memset(block, 0xEE, n + fence);
  }
  NOINLINE static void operator delete(void* p, std::size_t n) {
    CHECK(p == block && n == size);
    for (std::size_t i = 0; i < fence; ++i) CHECK(block[n + i] == 0xEE);
    std::free(p);
    ++frees;
  }
};

struct ThrowAtStart : std::suspend_always {
  bool await_ready() { return opaque(true) ? throw 1 : false; }
};

template <class Initial, class Final, int bytes> NOINLINE BasicJob<Initial, Final, Recording> body() {
  char buffer[bytes];
  std::memset(opaque(+buffer), 1, bytes);
  co_await std::suspend_always{};
  CHECK(opaque(+buffer)[bytes - 1] == 1);
}

int main() {
  using Always = std::suspend_always;
  using Never = std::suspend_never;

  body<Always, Always, 1>().h.destroy();  // before it starts
  body<Never, Always, 33>().h.destroy();  // in the middle
  body<Never, Never, 200>().h.resume();   // by flowing off the end
  auto finished = body<Never, Always, 1001>().h;
  finished.resume();
  finished.destroy();
  CHECK(Recording::frees == 4);

  try {
    body<ThrowAtStart, Always, 8>();
  } catch (int) {
  }
  CHECK(Recording::frees == 5);
  std::puts("ok");
}
