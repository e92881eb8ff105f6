// A Boost.Cobalt task drains a generator that transforms the values of another.
// packages: toolchain
// flags: -DNDEBUG -lboost_cobalt
#include "../workload.hpp"
#include <boost/cobalt/generator.hpp>
#include <boost/cobalt/run.hpp>
#include <boost/cobalt/task.hpp>

namespace cobalt = boost::cobalt;

cobalt::generator<u64> count(u64 from, u64 last) {
  for (; from < last; ++from) co_yield from;
  co_return last;
}
cobalt::generator<u64> hashed(u64 from, u64 last) {
  auto source = count(from, last);
  while (source) co_yield mix(co_await source);
  co_return 0;
}
cobalt::task<u64> total(u64 rounds) {
  u64 sum = 0;
  for (u64 round = 0; round < rounds; ++round) {
    auto values = hashed(round, round + opaque(16));
    while (values) sum = sum * 3 + co_await values;
  }
  co_return sum;
}

int main() { std::printf("%lu\n", cobalt::run(total(opaque(120'000)))); }
