// What the programs share that a debugger lists the sleepers of. Each calls `stop` once, for a breakpoint.
#pragma once
#include "coroutines.hpp"

NOINLINE inline void stop() noexcept { opaque(0); }

inline std::coroutine_handle<> parked;
struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) noexcept { parked = h; }
};

// Nothing owns it, and it frees itself by running off its end.
using Detached = BasicJob<std::suspend_never, std::suspend_never>;
