// Replaces the global operator new with one that knows the most bytes that were ever held at once.
#pragma once
#include <malloc.h>

#include "check.hpp"

static std::size_t held_bytes, peak_bytes;
NOINLINE void* operator new(std::size_t n) {
  void* block = std::malloc(n);
  if ((held_bytes += malloc_usable_size(block)) > peak_bytes) peak_bytes = held_bytes;
  return block;
}
NOINLINE void operator delete(void* p) noexcept { held_bytes -= malloc_usable_size(p), std::free(p); }
NOINLINE void operator delete(void* p, std::size_t) noexcept { operator delete(p); }

NOINLINE static std::size_t peak_heap() noexcept { return *opaque(&peak_bytes); }
