// Two Boost.Cobalt coroutines talk over unbuffered channels.
// packages: toolchain
// flags: -DNDEBUG -lboost_cobalt
#include "../workload.hpp"
#include <boost/cobalt/channel.hpp>
#include <boost/cobalt/promise.hpp>
#include <boost/cobalt/run.hpp>
#include <boost/cobalt/task.hpp>

namespace cobalt = boost::cobalt;
using Channel = cobalt::channel<u64>;

cobalt::promise<void> server(Channel &requests, Channel &replies, u64 calls) {
  for (u64 i = 0; i < calls; ++i) {
    u64 request = co_await requests.read();
    co_await replies.write(mix(request));
  }
}
cobalt::task<u64> call(Channel &requests, Channel &replies, u64 request) {
  co_await requests.write(request);
  co_return co_await replies.read();
}
cobalt::task<u64> client(u64 calls) {
  Channel requests, replies;
  auto serving = server(requests, replies, calls);
  u64 value = 0;
  for (u64 i = 0; i < calls; ++i) value = co_await call(requests, replies, value + 1);
  co_await serving;
  co_return value;
}

int main() { std::printf("%lu\n", cobalt::run(client(opaque(1'000'000)))); }
