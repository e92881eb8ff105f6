// Over-aligned locals make the block larger than the frame. They must fit in it wherever it starts,
// and a sized operator delete must get the pointer and the size that operator new dealt with.
#include <cstring>

#include "coroutines.hpp"

alignas(256) static unsigned char arena[8192];
static std::size_t offset, size;
static int blocks;

struct AtOffset {
  NOINLINE static void* operator new(std::size_t n) {
    CHECK(offset + n <= sizeof arena);
    std::memset(arena, 0x5A, sizeof arena);
    ++blocks;
    size = n;
    return opaque(arena + offset);
  }
  NOINLINE static void operator delete(void* p, std::size_t n) {
    CHECK(p == arena + offset && n == size);
    for (std::size_t i = 0; i < sizeof arena; ++i) CHECK(i - offset < n || opaque(+arena)[i] == 0x5A);
    --blocks;
  }
};

template <int Align> struct alignas(Align) Aligned {
  unsigned char bytes[Align];
  NOINLINE Aligned() { CHECK(std::uintptr_t(opaque(this)) % Align == 0); std::memset(bytes, Align / 2, Align); }
  NOINLINE ~Aligned() { for (auto b : opaque(this)->bytes) CHECK(b == Align / 2); }
};

NOINLINE static BasicJob<std::suspend_never, std::suspend_never, AtOffset> body(char small) {
  Aligned<32> outer;
  { Aligned<256> first; co_await std::suspend_always{}; }
  { Aligned<64> second; Aligned<128> third; co_await std::suspend_always{}; }
  CHECK(small == 'x');
}

int main() {
  for (offset = 16; offset <= 256; offset += 16)
    for (int resumes = 0; resumes <= 2; ++resumes) {
      auto h = body(opaque('x')).h;
      CHECK(blocks == 1);
      for (int i = 0; i < resumes; ++i) h.resume();
      if (resumes < 2) h.destroy();
      CHECK(blocks == 0);
    }
  std::puts("ok");
}
