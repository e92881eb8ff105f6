// If a buffer has the address that it had on the last turn, then what was recorded then is still its address.
#include <span>

#include "coroutines.hpp"

static std::uintptr_t registered;
NOINLINE static void register_buffer(std::span<char> bytes) { registered = reinterpret_cast<std::uintptr_t>(&bytes[0]); }
NOINLINE static void receive(std::span<char> bytes) { CHECK(registered == reinterpret_cast<std::uintptr_t>(&bytes[0])); }

struct Channel {
  std::uintptr_t last = 0;
  void read(std::span<char> bytes) {
    auto key = reinterpret_cast<std::uintptr_t>(bytes.data());
    if (key != last) register_buffer(bytes);
    last = key;
    receive(bytes);
  }
};

NOINLINE static Job job(int turns) {
  Channel channel;
  for (int turn = 0; turn < turns; ++turn) {
    {
      char buffer[64];
      channel.read(buffer);
    }
    co_await std::suspend_always{};
  }
}

int main() {
  Job running = job(opaque(3));
  while (!running.h.done()) resume_deeper(running.h);
  running.h.destroy();
  std::puts("ok");
}
