// A join's coroutine shifts a local buffer both ways by constant amounts. It must compile in ordinary time.
#include "join.hpp"
#include "room.hpp"
#include <cstring>

static Branch add(long& sum, long n) { sum += n; co_return 0; }
NOINLINE Job parent(const char* keys, long& out) {
  char line[4096];
  std::memset(line, ' ', sizeof line);
  long sum = 0;
  for (; *keys; ++keys) {
    switch (*keys) {
      case 'h': std::memmove(line, line + 1, sizeof line - 1); break;
      case 'l': std::memmove(line + 1, line, sizeof line - 1); break;
      case 'H': std::memmove(line, line + 80, sizeof line - 80); break;
      case 'L': std::memmove(line + 80, line, sizeof line - 80); break;
      default: line[0] = *keys;
    }
    co_await Join(add(sum, line[0]), add(sum, line[81]));
  }
  out = sum;
}

int main() {
  long out = 0;
  Job root = parent(opaque("alL"), out);
  CHECK(out == 4 * 'a' + 2 * ' ');
  std::puts("ok");
}
