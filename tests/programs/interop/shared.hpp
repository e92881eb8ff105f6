// What two files, built by different compilers, know of each other.
#pragma once
#include "coroutines.hpp"

inline int alive;
struct Counted {
  Counted() { ++alive; }
  ~Counted() { --alive; }
};

// Both files hold a copy of this coroutine, each with its own layout, and the linker keeps one.
inline Generator shared_multiples(long step) {
  Counted local;
  long first = opaque(step);
  co_yield first;
  {
    long scratch[8] = {2 * step};
    co_yield opaque(+scratch)[0];
    co_yield opaque(+scratch)[0] + step;
  }
  long last = opaque(4 * step);
  co_yield last;
  co_yield last + step;
}

#define DECLARE_SIDE(name)            \
  namespace name {                    \
  Generator multiples(long step);     \
  Generator make_shared(long step);   \
  Task ping_pong(long depth);         \
  void check();                       \
  }
DECLARE_SIDE(first)
DECLARE_SIDE(second)
