// What every self-checking program needs, and ways to make a wrong lowering show.
#pragma once
#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(c) \
  do { if (!(c)) { std::printf("line %d: %s\n", __LINE__, #c); std::fflush(stdout); std::_Exit(1); } } while (0)

// Returns its argument, hiding the value from the optimizer.
template <class T> static T opaque(T v) noexcept { asm volatile("" : "+r"(v) : : "memory"); return v; }

// Bounds apply only to builds that are optimized for speed, unless the case says that they hold for size too.
inline void at_most(const char* what, std::size_t got, std::size_t bound) {
#if defined(__OPTIMIZE__) && (!defined(__OPTIMIZE_SIZE__) || defined(BOUNDS_FOR_SIZE)) && \
    !(defined(_WIN32) && defined(BOUNDS_FOR_LINUX))
  if (got > bound) { std::printf("%s %zu, bound %zu\n", what, got, bound); std::exit(1); }
#endif
}

// Overwrites the stack below the caller.
NOINLINE inline void scrub_stack() noexcept {
  volatile unsigned char junk[16384];
  for (auto& b : junk) b = 0xAB;
}

// Resumes from a deeper stack position than the one the coroutine last ran at.
NOINLINE inline void resume_deeper(std::coroutine_handle<> h) {
  volatile unsigned char junk[8192];
  for (auto& b : junk) b = 0xCD;
  h.resume();
  for (auto& b : junk) CHECK(b == 0xCD);
}

// Resumes the coroutine on a new thread and waits until it suspends again.
NOINLINE inline void resume_elsewhere(std::coroutine_handle<> h) noexcept {
  pthread_t t;
  auto run = [](void* p) -> void* { std::coroutine_handle<>::from_address(p).resume(); return nullptr; };
  CHECK(pthread_create(&t, nullptr, run, h.address()) == 0);
  CHECK(pthread_join(t, nullptr) == 0);
}

// Each frame gets its own pages, which become inaccessible once it is freed.
inline int live_frames;
struct Guarded {
  NOINLINE static void* operator new(std::size_t n) {
    void* p = mmap(nullptr, n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(p != MAP_FAILED);
    ++live_frames;
    return p;
  }
  NOINLINE static void operator delete(void* p, std::size_t n) {
    CHECK(mprotect(p, n, PROT_NONE) == 0);
    --live_frames;
  }
};
