// Frames that stay on the heap, and a way to see from outside whether freed ones are kept.
#pragma once
#include "coroutines.hpp"
#include <malloc.h>

// What the manual says that a thread may hold, and glibc's own header on each block of ours.
constexpr long cache_bytes = 32 * 1024, with_headers = cache_bytes + cache_bytes / 8;
constexpr int batch = 64;

#ifdef FORWARDS
struct Allocator {
  static void* operator new(std::size_t size) { return ::operator new(size + FORWARDS); }
  static void operator delete(void* block) { ::operator delete(block); }
};
#else
using Allocator = GlobalNew;
#endif

// It checks that no other frame has had its bytes meanwhile.
template <int Bytes, class A = Allocator>
NOINLINE static BasicJob<std::suspend_never, std::suspend_always, A> sleeper(unsigned char fill) {
  volatile unsigned char bytes[Bytes];
  for (auto& byte : bytes) byte = fill;
  opaque(&bytes[0]);
  co_await std::suspend_always{};
  for (auto& byte : bytes) CHECK(byte == fill);
}

template <int Bytes = 200> static std::coroutine_handle<> make(int fill = 1) { return opaque(sleeper<Bytes>(fill).h); }

static void finish(std::coroutine_handle<> frame) { frame.resume(), frame.destroy(); }

// Has this many frames alive at once, and frees them all.
template <int Bytes = 200, int Count = batch, class A = Allocator> static void churn() {
  std::coroutine_handle<> frames[Count];
  for (int i = 0; i < Count; ++i) frames[i] = opaque(sleeper<Bytes, A>(i).h);
  for (auto frame : frames) finish(frame);
}

static long bytes_in_use() { return mallinfo2().uordblks; }

// Only for a size that this thread has not used. glibc itself keeps seven blocks of each.
template <int Bytes = 200, class A = Allocator> static bool keeps_frames() {
  long before = bytes_in_use();
  churn<Bytes, batch, A>();
  return bytes_in_use() - before > batch * Bytes / 2;
}
