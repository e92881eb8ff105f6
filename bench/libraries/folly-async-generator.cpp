// Short pipelines of folly::coro::AsyncGenerator, whose stages own their sources.
// packages: folly toolchain
// flags: -DNDEBUG -DGLOG_USE_GLOG_EXPORT -lfolly -lglog -lfmt
#include "../workload.hpp"
#include <folly/coro/AsyncGenerator.h>
#include <folly/coro/BlockingWait.h>
#include <folly/coro/Task.h>

using folly::coro::AsyncGenerator;
using folly::coro::Task;

AsyncGenerator<u64> count(u64 from, u64 n) {
  for (u64 i = 0; i < n; ++i) co_yield from + i;
}
AsyncGenerator<u64> hashed(AsyncGenerator<u64> source) {
  while (auto x = co_await source.next()) co_yield mix(*x);
}
Task<u64> total(u64 rounds) {
  u64 sum = 0;
  for (u64 round = 0; round < rounds; ++round) {
    auto values = hashed(count(round, opaque(16)));
    while (auto x = co_await values.next()) sum = sum * 3 + *x;
  }
  co_return sum;
}

int main() { std::printf("%lu\n", folly::coro::blockingWait(total(opaque(400'000)))); }
