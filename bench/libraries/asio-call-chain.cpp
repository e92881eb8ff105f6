// A request passes through four layers of Asio awaitables.
// packages: toolchain
#include "../workload.hpp"
#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/use_future.hpp>

asio::awaitable<u64> read_block(u64 key) { co_return mix(key); }
asio::awaitable<u64> lookup(u64 key) {
  u64 first = co_await read_block(key);
  co_return first ^ co_await read_block(key + 1);
}
asio::awaitable<u64> authorise(u64 user) { co_return (co_await lookup(user)) & 0xFF; }
asio::awaitable<u64> handle(u64 request) {
  u64 rights = co_await authorise(request >> 3);
  co_return rights + co_await lookup(request);
}
asio::awaitable<u64> serve(u64 requests) {
  u64 sum = 0;
  for (u64 i = 0; i < requests; ++i) sum += co_await handle(i);
  co_return sum;
}

int main() {
  asio::io_context context(1);
  auto sum = asio::co_spawn(context, serve(opaque(1'000'000)), asio::use_future);
  context.run();
  std::printf("%lu\n", sum.get());
}
