// Counts the blocks that hold dynamic allocas. Link with -Wl,--wrap=malloc,--wrap=free, or define
// NAMED and give Corolith the names `side_allocate` and `side_free`.
#pragma once
#include <cstring>
#include <malloc.h>

#include "check.hpp"

static volatile long mallocs, frees;
static volatile bool out_of_memory;

#ifdef NAMED
#define __wrap_malloc side_allocate
#define __wrap_free side_free
#define __real_malloc malloc
#define __real_free free
#else
extern "C" void* __real_malloc(std::size_t);
extern "C" void __real_free(void*);
#endif

extern "C" NOINLINE void* __wrap_malloc(std::size_t n) {
  if (out_of_memory) return nullptr;
  mallocs = mallocs + 1;
  return __real_malloc(n);
}
extern "C" NOINLINE void __wrap_free(void* p) {
  if (!p) return;
  frees = frees + 1;
  __real_free(opaque(std::memset(p, 0xDD, malloc_usable_size(p))));
}

NOINLINE static char* filled(void* p, std::size_t n, char with) noexcept { return static_cast<char*>(std::memset(opaque(p), with, n)); }
NOINLINE static bool holds(const char* p, std::size_t n, char expected) noexcept {
  while (n--) if (p[n] != expected) return false;
  return true;
}
