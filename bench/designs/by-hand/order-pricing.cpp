#include "../pricing.hpp"

int main() {
  u64 turnover = 0, lookups = 0;
  for (u64 order = 0, orders = opaque(3'000'000); order < orders; ++order) {
    u64 net = 0;
    for (unsigned position = 0; position <= order % 4; ++position, ++lookups) {
      Line line = line_of(order, position);
      u64 total = catalogue_price(line.article) * line.quantity;
      net += line.quantity >= 10 ? total - total / 10 : total;
    }
    turnover += net + net * tax_rate(order >> 2) / 100;
  }
  std::printf("%lu\n", turnover + lookups);
}
