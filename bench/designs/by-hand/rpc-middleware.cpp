#include "../rpc.hpp"
#include <deque>
#include <vector>

struct Client {
  void (*next)(Client &);
  u64 request, end, user, received;
};
std::deque<Client *> queue;
Metrics metrics;

static void wait(Client &c, void (*next)(Client &)) {
  c.next = next;
  queue.push_back(&c);
}
static void start(Client &);
static void on_row(Client &c) {
  Reply reply = render(c.user, query(c.user + c.request));
  if (reply.status == 200) c.received += reply.body;
  else ++metrics.failures;
  if (++c.request < c.end) start(c);
}
static void on_session(Client &c) {
  c.user = query(c.request);
  wait(c, on_row);
}
static void start(Client &c) {
  ++metrics.calls;
  if (!session_is_cached(c.request)) return wait(c, on_session);
  c.user = c.request >> 3;
  wait(c, on_row);
}

int main() {
  std::vector<Client> running(clients);
  u64 requests = opaque(100'000);
  for (u64 id = 0; id < clients; ++id) {
    running[id].request = id * 1'000'003;
    running[id].end = running[id].request + requests;
    wait(running[id], start);
  }
  while (!queue.empty()) {
    Client &c = *queue.front();
    queue.pop_front();
    c.next(c);
  }
  u64 sum = metrics.calls + metrics.failures;
  for (Client &c : running) sum += c.received;
  std::printf("%lu\n", sum);
}
