// Replaces the global operator new with one that is never over-aligned by luck.
#pragma once
#include "check.hpp"

// Honours the default new alignment (16) and no more: addresses are 16 modulo 128.
NOINLINE void* operator new(std::size_t n) { return static_cast<char*>(std::aligned_alloc(128, (n + 255) / 128 * 128)) + 16; }
NOINLINE void operator delete(void* p) noexcept { if (p) std::free(static_cast<char*>(p) - 16); }
NOINLINE void operator delete(void* p, std::size_t) noexcept { operator delete(p); }
