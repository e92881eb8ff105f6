// Two Asio coroutines take turns on one thread, each yielding to the other with asio::post.
// packages: toolchain
#include "../workload.hpp"
#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/use_awaitable.hpp>

asio::awaitable<void> take_turn(u64 &ball, u64 spin) {
  ball = mix(ball + spin);
  co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
}
asio::awaitable<void> player(u64 &ball, u64 spin, u64 turns) {
  for (u64 i = 0; i < turns; ++i) co_await take_turn(ball, spin);
}

int main() {
  asio::io_context context(1);
  u64 ball = 0;
  for (u64 spin : {1, 2}) asio::co_spawn(context, player(ball, spin, opaque(1'000'000)), asio::detached);
  context.run();
  std::printf("%lu\n", ball);
}
