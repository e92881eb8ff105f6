// A request passes through four layers of Boost.Cobalt tasks.
// packages: toolchain
// flags: -DNDEBUG -lboost_cobalt
#include "../workload.hpp"
#include <boost/cobalt/run.hpp>
#include <boost/cobalt/task.hpp>

namespace cobalt = boost::cobalt;

cobalt::task<u64> read_block(u64 key) { co_return mix(key); }
cobalt::task<u64> lookup(u64 key) {
  u64 first = co_await read_block(key);
  co_return first ^ co_await read_block(key + 1);
}
cobalt::task<u64> authorise(u64 user) { co_return (co_await lookup(user)) & 0xFF; }
cobalt::task<u64> handle(u64 request) {
  u64 rights = co_await authorise(request >> 3);
  co_return rights + co_await lookup(request);
}
cobalt::task<u64> serve(u64 requests) {
  u64 sum = 0;
  for (u64 i = 0; i < requests; ++i) sum += co_await handle(i);
  co_return sum;
}

int main() { std::printf("%lu\n", cobalt::run(serve(opaque(500'000)))); }
