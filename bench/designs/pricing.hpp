// The ordinary functions of order-pricing.cpp and of its version by hand.
#pragma once
#include "../workload.hpp"
#include <stdexcept>

struct Line {
  u64 article;
  unsigned quantity;
};
struct Quote {
  u64 net, tax;
};

[[gnu::noinline]] inline u64 catalogue_price(u64 article) {
  if (article == ~u64{0}) throw std::out_of_range("no such article");
  return 100 + mix(article) % 9000;
}
[[gnu::noinline]] inline unsigned tax_rate(u64 customer) { return customer % 5 == 0 ? 7 : 19; }
inline Line line_of(u64 order, unsigned position) {
  u64 bits = mix(order * 8 + position);
  return {bits >> 40, unsigned(bits >> 20 & 15) + 1};
}
