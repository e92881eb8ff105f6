// Many connections wait at once, as in a server. Each reads a request, then writes a reply.
//
// The two buffers of `connection` are never in use together, so they can share bytes of its frame.
// The generator in `checksum` never outlives its loop, so it needs no allocation.
#include <chrono>
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

// Owns a coroutine that runs one step at a time, and may yield a number at each.
class Coroutine {
public:
  struct promise_type {
    unsigned value = 0;
    Coroutine get_return_object() { return Coroutine(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(unsigned yielded) noexcept {
      value = yielded;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };

  Coroutine(Coroutine&& other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Coroutine() {
    if (handle) handle.destroy();
  }
  bool step() {
    handle.resume();
    return !handle.done();
  }
  unsigned value() const { return handle.promise().value; }

private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Coroutine(Handle h) : handle(h) {}
  Handle handle;
};

static Coroutine words(std::span<const char> bytes) {
  for (unsigned word; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    co_yield word;
  }
}

[[gnu::noinline]] static unsigned checksum(std::span<const char> bytes) {
  unsigned sum = 0;
  for (Coroutine each = words(bytes); each.step();) sum = sum * 31 + each.value();
  return sum;
}

static Coroutine connection(unsigned id, unsigned& total) {
  char request[256];
  std::memset(request, id, sizeof request);
  co_await std::suspend_always{};  // as if reading
  unsigned digest = checksum(request);

  char reply[256];
  std::memset(reply, digest, sizeof reply);
  co_await std::suspend_always{};  // as if writing
  total = total * 3 + digest + checksum(reply);
}

static std::size_t allocations, allocated_bytes;

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  allocated_bytes += size;
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main() {
  constexpr unsigned count = 200'000;
  auto start = std::chrono::steady_clock::now();

  unsigned total = 0;
  std::vector<Coroutine> connections;
  connections.reserve(count);
  for (unsigned id = 0; id < count; ++id) connections.push_back(connection(id, total));
  for (bool waiting = true; waiting;)
    for (Coroutine& each : connections) waiting = each.step();
  connections.clear();

  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("allocations: %zu (%.1f MB)\n", allocations, allocated_bytes / 1e6);
  std::printf("time: %.0f ms\n", elapsed.count());
  std::printf("checksum: %08x\n", total);
}
