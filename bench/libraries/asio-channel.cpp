// Two Asio coroutines talk over unbuffered channels.
// packages: toolchain
#include "../workload.hpp"
#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/experimental/channel.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

using Channel = asio::experimental::channel<void(asio::error_code, u64)>;

asio::awaitable<void> server(Channel &requests, Channel &replies, u64 calls) {
  for (u64 i = 0; i < calls; ++i) {
    u64 request = co_await requests.async_receive(asio::use_awaitable);
    co_await replies.async_send(asio::error_code(), mix(request), asio::use_awaitable);
  }
}
asio::awaitable<u64> call(Channel &requests, Channel &replies, u64 request) {
  co_await requests.async_send(asio::error_code(), request, asio::use_awaitable);
  co_return co_await replies.async_receive(asio::use_awaitable);
}
asio::awaitable<u64> client(Channel &requests, Channel &replies, u64 calls) {
  u64 value = 0;
  for (u64 i = 0; i < calls; ++i) value = co_await call(requests, replies, value + 1);
  co_return value;
}

int main() {
  asio::io_context context(1);
  Channel requests(context), replies(context);
  u64 calls = opaque(400'000);
  asio::co_spawn(context, server(requests, replies, calls), asio::detached);
  auto value = asio::co_spawn(context, client(requests, replies, calls), asio::use_future);
  context.run();
  std::printf("%lu\n", value.get());
}
