// Builds product pages from their parts by plain calls, counting each part off on an atomic latch.
#include "../../workload.hpp"
#include <atomic>
#include <tuple>

template <class... Parts> auto when_all(u64 product, Parts... parts) {
  std::atomic<unsigned> pending{sizeof...(Parts) + 1};
  auto arrive = [&](auto value) {
    pending.fetch_sub(1, std::memory_order_acq_rel);
    return value;
  };
  return arrive(std::tuple{arrive(parts(product))...});
}

struct Rating {
  unsigned stars, votes;
};

static u64 list_price(u64 product) { return mix(product) >> 48; }
static unsigned discount(u64 product) { return mix(product + 7) >> 59; }
static bool in_stock(u64 product) { return mix(~product) >> 61 != 0; }
static Rating rating(u64 product) {
  u64 row = mix(product * 5);
  return {unsigned(row >> 62) + 1, unsigned(row >> 20) & 0x3FF};
}
static u64 price(u64 product) {
  auto [list, percent] = when_all(product, list_price, discount);
  return list * (100 - percent);
}
static u64 page(u64 product) {
  auto [cost, available, score] = when_all(product, price, in_stock, rating);
  return (available ? cost : 0) + score.stars * score.votes;
}

int main() {
  u64 sum = 0;
  for (u64 product = 0, n = opaque(1'800'000); product < n; ++product) sum = sum * 3 + page(product);
  std::printf("%lu\n", sum);
}
