// A counter whose address was written out as text, by way of a table of digits, is shared with the thread that reads
// the text. A join whose children add to it must do so atomically.
// flags:
// flags: -fsanitize=thread
#include "join.hpp"
#include "room.hpp"
#include <atomic>

static char token[2 * sizeof(void*) + 1];
static std::atomic<bool> has_begun, must_stop;
static long others;

static void write_token(std::uintptr_t number) {
  for (unsigned place = 0; place < 2 * sizeof number; ++place)
    token[place] = "0123456789abcdef"[number >> 4 * (2 * sizeof number - 1 - place) & 15];
}
static void* count_along(void*) {
  auto* hits = reinterpret_cast<std::atomic<long>*>(static_cast<std::uintptr_t>(std::strtoull(token, nullptr, 16)));
  do { ++*hits; ++others; has_begun = true; } while (!must_stop);
  return nullptr;
}
static Branch hit(std::atomic<long>& hits) { ++hits; co_return 0; }
NOINLINE Job parent(long rounds) {
  std::atomic<long> hits{0};
  write_token(reinterpret_cast<std::uintptr_t>(&hits));
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, count_along, nullptr) == 0);
  while (!has_begun) {}
  for (long i = 0; i < rounds; ++i) { co_await Join(hit(hits), hit(hits)); opaque(i); }
  must_stop = true;
  CHECK(pthread_join(thread, nullptr) == 0);
  CHECK(hits == 2 * rounds + others);
}

int main() {
  Job root = parent(opaque(20'000L));
  CHECK(root.h.done());
  std::puts("ok");
}
