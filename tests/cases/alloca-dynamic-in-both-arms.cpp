// A block from alloca survives a suspend, also when both arms of a branch allocate it.
#include <cstring>

#include "coroutines.hpp"

static char* kept;
NOINLINE static void keep_ones(char* block, long size) { kept = block, std::memset(block, 1, size); }
NOINLINE static void keep_twos(char* block, long size) { kept = block, std::memset(block, 2, size); }

NOINLINE static Job job(bool ones, long size) {
  if (ones) keep_ones(static_cast<char*>(__builtin_alloca(size)), size);
  else keep_twos(static_cast<char*>(__builtin_alloca(size)), size), std::fflush(stdout);
  co_await std::suspend_always{};
  CHECK(kept[0] == 1 && kept[size - 1] == 1);
}

int main() {
  Job running = job(opaque(true), opaque(64));
  scrub_stack();
  running.h.resume(), running.h.destroy();
  std::puts("ok");
}
