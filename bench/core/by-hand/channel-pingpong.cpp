#include "../../workload.hpp"
#include <deque>

// Each side is one flat state machine, woken through the same run queue.
struct Actor {
  void (*wake)(Actor &);
  Actor *peer = nullptr;
  u64 slot = 0, value = 0, calls = 0;
};
std::deque<Actor *> run_queue;

static void send(Actor &from, u64 value) {
  from.peer->slot = value;
  run_queue.push_back(from.peer);
}

int main() {
  Actor server{[](Actor &self) { send(self, mix(self.slot + 1)); }};
  Actor client{[](Actor &self) {
    self.value = self.slot + 1;
    if (--self.calls) send(self, self.value);
  }};
  server.peer = &client, client.peer = &server, client.calls = opaque(8'000'000);
  for (send(client, 1); !run_queue.empty(); run_queue.pop_front()) run_queue.front()->wake(*run_queue.front());
  std::printf("%lu\n", client.value);
}
