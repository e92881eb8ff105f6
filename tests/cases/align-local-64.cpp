// An alignas(64) local that lives across a suspend must be 64-byte aligned,
// though operator new only promises 16.
// flags:
// flags: -fcoro-aligned-allocation
#include "coroutines.hpp"
#include "misaligning-new.hpp"

struct alignas(64) Line { long v; };
static std::uintptr_t address;
NOINLINE Job body() {
  Line line{7};
  address = reinterpret_cast<std::uintptr_t>(opaque(&line));
  co_await std::suspend_always{};
  CHECK(line.v == 7);
}

int main() {
  Job j = body();
  j.h.resume();
  j.h.destroy();
  CHECK(address % 64 == 0);
  std::puts("ok");
}
