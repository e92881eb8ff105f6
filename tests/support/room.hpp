// The limits on code and on compile time grow with the coroutines that come earlier in a file. This one never runs,
// and keeps a case that fuses much clear of them.
#pragma once
#include "coroutines.hpp"

#define TEN(x) x x x x x x x x x x

#ifdef __OPTIMIZE__
Job room(void (*call)(...) noexcept) {
  TEN(TEN(TEN(call(0, 0, 0, 0, 0, 0, 0);)))
  co_return;
}
#endif
