// Replaces the global operator new with one that records its calls.
#pragma once
#include "check.hpp"

static std::size_t allocations, last_size;
NOINLINE void* operator new(std::size_t n) { ++allocations; last_size = n; return std::malloc(n); }
NOINLINE void operator delete(void* p) noexcept { std::free(p); }
NOINLINE void operator delete(void* p, std::size_t) noexcept { std::free(p); }
