#include "../../workload.hpp"
#include <array>
#include <memory>
#include <vector>

struct Record {
  std::array<u64, 12> words;
};
[[gnu::noinline]] Record decode(u64 seed) {
  Record record;
  for (u64 &word : record.words) word = seed += 0x9E37;
  return record;
}
[[gnu::noinline]] u64 fold(const Record &record) { return record.words[0] ^ record.words[11]; }

// The switch ABI's header and the promise, then only what the worst suspend point needs.
struct Connection {
  void (*resume)(Connection &), (*destroy)(Connection &);
  u64 promise[3];
  u64 id, total, token, a, b;
  int request;
};
std::vector<Connection *> ready;

static void wait(Connection &c, u64 token, void (*next)(Connection &)) {
  c.token = token;
  c.resume = next;
  ready.push_back(&c);
}
static void on_header(Connection &);
static void on_reply(Connection &c) {
  c.total += mix(c.token);
  if (++c.request < 3) wait(c, c.id, on_header);
}
static void on_lock(Connection &c) { wait(c, fold(decode(mix(c.token) + c.a * c.b)), on_reply); }
static void on_rights(Connection &c) {
  Record row = decode(mix(c.token) ^ c.a);
  u64 route = c.b;
  c.a = row.words[3], c.b = row.words[7];
  wait(c, fold(row) + route, on_lock);
}
static void on_header(Connection &c) {
  Record header = decode(mix(c.token));
  c.a = header.words[1], c.b = header.words[5];
  wait(c, fold(header), on_rights);
}

int main() {
  std::vector<std::unique_ptr<Connection>> connections;
  connections.reserve(1'000'000);
  for (u64 id = 0; id < 1'000'000; ++id) {
    Connection &c = *connections.emplace_back(std::make_unique<Connection>());
    wait(c, c.id = id, on_header);
  }
  for (std::vector<Connection *> batch; !ready.empty(); batch.clear()) {
    batch.swap(ready);
    for (Connection *sleeper : batch) sleeper->resume(*sleeper);
  }
  u64 sum = 0;
  for (auto &c : connections) sum += c->total;
  std::printf("%lu\n", sum);
}
