// The ordinary functions of rpc-middleware.cpp and of its version by hand.
#pragma once
#include "../workload.hpp"

struct Reply {
  int status;
  u64 body;
};
struct Metrics {
  u64 calls = 0, failures = 0;
};

constexpr u64 clients = 64;

inline bool session_is_cached(u64 token) { return token % 8 != 0; }
[[gnu::noinline]] inline u64 query(u64 key) { return mix(key + 17); }
[[gnu::noinline]] inline Reply render(u64 user, u64 row) { return {row % 64 == 0 ? 404 : 200, user ^ row}; }
