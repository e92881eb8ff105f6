// The setting of a file in `tests/reasons`: it runs `caller`, and prints how often that has allocated.
#pragma once
#include <cstdio>
#include <utility>
#include <vector>

#include "coroutines.hpp"
#include "counting-new.hpp"
#include "room.hpp"

// The compiler does not see what these do.
static void (*volatile unknown)(const void*) = [](const void*) {};
static volatile long three = 3;

void caller();

int main() {
  std::size_t before = *opaque(&allocations);
  opaque(caller)();
  std::printf("%zu\n", *opaque(&allocations) - before);
}
