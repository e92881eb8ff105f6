// Work that the optimiser cannot fold away, shared by every suite.
#pragma once
#include <cstdint>
#include <cstdio>

using u64 = std::uint64_t;

// Hides a value from the optimiser.
template <class T> inline T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

inline u64 mix(u64 x) { return (x ^ (x >> 29)) * 0x9E3779B97F4A7C15ull; }
