// A 64 KiB local that lives in the frame must not also take 64 KiB of stack on every resume.
// Bound: 4096 bytes of stack between the resumer and the body's callee.
#include "coroutines.hpp"

static std::uintptr_t inside;
NOINLINE std::uintptr_t stack_position() { return opaque(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))); }
NOINLINE Job body() {
  char big[65536];
  opaque(big)[0] = 1;
  co_await std::suspend_always{};
  inside = stack_position();
  CHECK(opaque(big)[0] == 1);
}

int main() {
  Job j = body();
  std::uintptr_t outside = stack_position();
  j.h.resume();
  j.h.destroy();
  if (outside - inside > 4096) { std::printf("stack bytes %zu, bound 4096\n", std::size_t(outside - inside)); return 1; }
  std::puts("ok");
}
