// A request passes through four layers of folly::coro tasks.
// packages: folly toolchain
// flags: -DNDEBUG -DGLOG_USE_GLOG_EXPORT -lfolly -lglog -lfmt
#include "../workload.hpp"
#include <folly/coro/BlockingWait.h>
#include <folly/coro/Task.h>

using folly::coro::Task;

Task<u64> read_block(u64 key) { co_return mix(key); }
Task<u64> lookup(u64 key) {
  u64 first = co_await read_block(key);
  co_return first ^ co_await read_block(key + 1);
}
Task<u64> authorise(u64 user) { co_return (co_await lookup(user)) & 0xFF; }
Task<u64> handle(u64 request) {
  u64 rights = co_await authorise(request >> 3);
  co_return rights + co_await lookup(request);
}
Task<u64> serve(u64 requests) {
  u64 sum = 0;
  for (u64 i = 0; i < requests; ++i) sum += co_await handle(i);
  co_return sum;
}

int main() { std::printf("%lu\n", folly::coro::blockingWait(serve(opaque(1'500'000)))); }
