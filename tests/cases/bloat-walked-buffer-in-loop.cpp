// A buffer whose scope ends before each suspend takes no room in the frame, also if a loop walks it by pointer
// and the optimiser has copied the start of that scope into two branches.
#include <cstring>
#include <string_view>

#include "coroutines.hpp"

static std::size_t frame_size;
struct Measured {
  NOINLINE static void* operator new(std::size_t n) { return std::malloc(frame_size = n); }
  static void operator delete(void* p) { std::free(p); }
};

static int chunks = 3;
NOINLINE static long receive(char* into) noexcept {
  std::memcpy(opaque(into), "a\nb\n", 4);
  return opaque(chunks-- ? 4 : 0);
}

NOINLINE static long decrypt(char* into) noexcept { return opaque(receive(into)); }
NOINLINE static void renew_keys() noexcept { opaque(0); }

static long lines;
NOINLINE static BasicJob<std::suspend_never, std::suspend_always, Measured> count_lines() {
  for (;;) {
    bool secure = opaque(chunks) % 2;
    if (secure) renew_keys();
    {
      char buffer[4096];
      long size = secure ? decrypt(buffer) : receive(buffer);
      if (size <= 0) break;
      for (char c : std::string_view(buffer, size)) lines += c == '\n';
    }
    co_await std::suspend_always{};
  }
}

int main() {
  auto job = count_lines();
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
  CHECK(lines == 6);
  at_most("frame", frame_size, 64);
  std::puts("ok");
}
