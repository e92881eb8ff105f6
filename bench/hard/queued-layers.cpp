// Three hundred clients make calls through five layers of lazy tasks. Seven transfers in eight find the
// link busy and wait their turn on a run queue.
#include "lazy.hpp"
#include <array>
#include <vector>

struct Link {
  std::array<std::coroutine_handle<>, 512> queue;
  unsigned head = 0, tail = 0;
  u64 sequence = 0;

  void drain() {
    while (head != tail) queue[head++ % queue.size()].resume();
  }
};

struct Transfer {
  Link &link;
  u64 word;
  bool await_ready() const { return (link.sequence + word) % 8 == 0; }
  void await_suspend(std::coroutine_handle<> self) { link.queue[link.tail++ % link.queue.size()] = self; }
  u64 await_resume() { return mix(word + ++link.sequence); }
};

Lazy<u64> send_packet(Link &link, u64 word) { co_return co_await Transfer{link, word} >> 8; }
Lazy<u64> send_frame(Link &link, u64 payload) {
  u64 header = co_await send_packet(link, payload & 0xFFFF);
  co_return header ^ co_await send_packet(link, payload + header);
}
Lazy<u64> send_reliably(Link &link, u64 payload) {
  for (;; ++payload)
    if (u64 ack = co_await send_frame(link, payload); ack % 16 != 0) co_return ack;
}
Lazy<u64> call(Link &link, u64 id, u64 argument) { co_return id + co_await send_reliably(link, argument * 31 + id); }
Lazy<u64> client(Link &link, u64 id, u64 calls) {
  u64 sum = 0;
  for (u64 i = 0; i < calls; ++i) sum += co_await call(link, id, i);
  co_return sum;
}

int main() {
  Link link;
  std::vector<Lazy<u64>> clients;
  for (u64 id = 0; id < 300; ++id) clients.emplace_back(client(link, id, opaque(16'000))).start();
  link.drain();
  u64 sum = 0;
  for (auto &task : clients) sum = sum * 3 + task.result();
  std::printf("%lu\n", sum);
}
