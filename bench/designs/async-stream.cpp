// Pipelines of asynchronous generators, whose source waits for a reactor between packets. Each
// stage is moved into the next, and a std::unique_ptr owns each frame.
#include "samples.hpp"
#include <coroutine>
#include <exception>
#include <memory>
#include <queue>
#include <utility>

template <class T> class AsyncStream {
public:
  struct promise_type {
    T *item = nullptr;
    std::coroutine_handle<> consumer;
    std::exception_ptr error;

    struct ToConsumer : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().consumer;
      }
    };
    auto handle() { return std::coroutine_handle<promise_type>::from_promise(*this); }
    AsyncStream get_return_object() { return AsyncStream(this); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ToConsumer final_suspend() noexcept {
      item = nullptr;
      return {};
    }
    ToConsumer yield_value(T &&value) noexcept {
      item = std::addressof(value);
      return {};
    }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { error = std::current_exception(); }
  };

  // Awaits the next item, which is null at the end.
  auto next() {
    struct Next : std::suspend_always {
      promise_type &producer;
      std::coroutine_handle<> await_suspend(std::coroutine_handle<> consumer) noexcept {
        producer.consumer = consumer;
        return producer.handle();
      }
      T *await_resume() {
        if (producer.error) std::rethrow_exception(std::exchange(producer.error, nullptr));
        return producer.item;
      }
    };
    return Next{{}, *promise_};
  }

private:
  struct Destroy {
    void operator()(promise_type *promise) const noexcept { promise->handle().destroy(); }
  };
  explicit AsyncStream(promise_type *promise) : promise_(promise) {}
  std::unique_ptr<promise_type, Destroy> promise_;
};

struct FireAndForget {
  struct promise_type {
    FireAndForget get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

std::queue<std::coroutine_handle<>> reactor;

struct Readable : std::suspend_always {
  void await_suspend(std::coroutine_handle<> reader) { reactor.push(reader); }
};

AsyncStream<Sample> read_samples(u64 first, u64 packets) {
  Packet packet;
  for (u64 sequence = first; sequence < first + packets; ++sequence) {
    co_await Readable{};
    receive(packet, sequence);
    for (u64 word : packet) co_yield parse(word);
  }
}

AsyncStream<unsigned> calibrated(AsyncStream<Sample> samples) {
  while (Sample *sample = co_await samples.next())
    if (is_plausible(*sample)) co_yield calibrate(*sample);
}

FireAndForget monitor(u64 first, u64 packets, u64 &result) {
  auto readings = calibrated(read_samples(first, packets));
  u64 average = 0, total = 0;
  while (unsigned *reading = co_await readings.next()) {
    average = (average * 7 + *reading) / 8;
    total += average;
  }
  result += total;
}

int main() {
  u64 sum = 0, packets = opaque(300'000);
  for (u64 feed = 0; feed < feeds; ++feed) monitor(feed * packets, packets, sum);
  for (; !reactor.empty(); reactor.pop()) reactor.front().resume();
  std::printf("%lu\n", sum);
}
