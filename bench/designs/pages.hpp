// The ordinary functions of eager-join.cpp and of its version by hand.
#pragma once
#include "../workload.hpp"

constexpr u64 scans = 16;

inline bool is_resident(u64 page) { return mix(page) >> 60 != 0; }
[[gnu::noinline]] inline u64 page_contents(u64 page) { return mix(page ^ 0x5555); }
[[gnu::noinline]] inline u64 merge_rows(u64 left, u64 right) { return left % 1021 + (right >> 32); }
