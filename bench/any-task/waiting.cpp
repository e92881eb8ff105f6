// A request passes through three layers of tasks, down to a leaf that really waits for the executor.
#include "work.hpp"

Task<u64> receive(u64 key) {
  RESCHEDULE();
  co_return mix(key);
}
Task<u64> read_record(u64 key) {
  u64 header = co_await receive(key);
  if (header & 1) header += co_await receive(key + 1);
  co_return header >> 8;
}
Task<u64> lookup(u64 key) { co_return key ^ co_await read_record(key); }
Task<u64> handle(u64 request) { co_return 1 + co_await lookup(3 * request); }
Task<u64> serve(u64 requests) {
  u64 sum = 0;
  for (u64 request = 0; request < requests; ++request) sum += co_await handle(request);
  co_return sum;
}

int main() { std::printf("%lu\n", run(serve(opaque(800'000)))); }
