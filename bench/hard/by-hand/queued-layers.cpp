// Three hundred clients, each a state machine, make calls over a link and wait their turn on a run queue.
#include "../../workload.hpp"
#include <array>
#include <vector>

struct Client {
  u64 id, calls, done = 0, sum = 0;
  u64 payload = 0, header = 0, word = 0;
  bool in_body = false;

  void begin_frame(u64 next) {
    payload = next;
    word = payload & 0xFFFF;
    in_body = false;
  }
  // Takes the reply to `word` and chooses the next word. Returns false after the last call.
  bool receive(u64 reply) {
    if (!in_body) {
      header = reply;
      word = payload + header;
      in_body = true;
    } else if (u64 ack = header ^ reply; ack % 16 == 0) {
      begin_frame(payload + 1);
    } else {
      sum += id + ack;
      if (++done == calls) return false;
      begin_frame(done * 31 + id);
    }
    return true;
  }
};

struct Link {
  std::array<Client *, 512> queue;
  unsigned head = 0, tail = 0;
  u64 sequence = 0;

  bool transfer(Client &client) { return client.receive(mix(client.word + ++sequence) >> 8); }
  void send(Client &client) {
    while ((sequence + client.word) % 8 == 0)
      if (!transfer(client)) return;
    queue[tail++ % queue.size()] = &client;
  }
  void drain() {
    while (head != tail)
      if (Client &client = *queue[head++ % queue.size()]; transfer(client)) send(client);
  }
};

int main() {
  Link link;
  std::vector<Client> clients(300);
  for (u64 id = 0; id < 300; ++id) {
    clients[id] = {id, opaque<u64>(16'000)};
    clients[id].begin_frame(id);
    link.send(clients[id]);
  }
  link.drain();
  u64 sum = 0;
  for (Client &client : clients) sum = sum * 3 + client.sum;
  std::printf("%lu\n", sum);
}
