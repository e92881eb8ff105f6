#include "../samples.hpp"
#include <queue>

struct Monitor {
  u64 sequence, end, average, total;
};
std::queue<Monitor *> reactor;

static void on_readable(Monitor &m) {
  Packet packet;
  receive(packet, m.sequence);
  for (u64 word : packet) {
    Sample sample = parse(word);
    if (!is_plausible(sample)) continue;
    m.average = (m.average * 7 + calibrate(sample)) / 8;
    m.total += m.average;
  }
  if (++m.sequence < m.end) reactor.push(&m);
}

int main() {
  Monitor monitors[feeds];
  u64 sum = 0, packets = opaque(300'000);
  for (u64 feed = 0; feed < feeds; ++feed) {
    monitors[feed] = {feed * packets, (feed + 1) * packets, 0, 0};
    reactor.push(&monitors[feed]);
  }
  for (; !reactor.empty(); reactor.pop()) on_readable(*reactor.front());
  for (Monitor &m : monitors) sum += m.total;
  std::printf("%lu\n", sum);
}
