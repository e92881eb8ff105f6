// Sums and counts the pixels of a window that moves over an image. Generators walk the window row by row.
#include "image.hpp"
#include <coroutine>
#include <iterator>
#include <span>
#include <utility>

template <class T> class Generator {
public:
  struct promise_type {
    const T *current = nullptr;
    Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const T &value) noexcept {
      current = &value;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  using Handle = std::coroutine_handle<promise_type>;

  struct Iterator {
    Handle handle;
    const T &operator*() const { return *handle.promise().current; }
    void operator++() { handle.resume(); }
    bool operator==(std::default_sentinel_t) const { return handle.done(); }
  };

  Generator(Generator &&other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Generator() {
    if (handle) handle.destroy();
  }
  Iterator begin() {
    handle.resume();
    return {handle};
  }
  std::default_sentinel_t end() { return {}; }

private:
  explicit Generator(Handle h) : handle(h) {}
  Handle handle;
};

Generator<std::uint8_t> pixels(View view) {
  for (std::size_t y = 0; y < view.height; ++y)
    for (std::size_t x = 0; x < view.width; ++x) co_yield view.origin[y * view.stride + x];
}
Generator<std::span<const std::uint8_t>> rows(View view) {
  for (std::size_t y = 0; y < view.height; ++y) co_yield {view.origin + y * view.stride, view.width};
}
Generator<bool> mask(View view, std::uint8_t threshold) {
  for (auto row : rows(view))
    for (std::uint8_t pixel : row) co_yield pixel > threshold;
}

unsigned brightness(View view) {
  unsigned sum = 0;
  for (std::uint8_t pixel : pixels(view)) sum += pixel;
  return sum;
}
unsigned highlights(View view, std::uint8_t threshold) {
  unsigned count = 0;
  for (bool bright : mask(view, threshold)) count += bright;
  return count;
}

int main() { std::printf("%lu\n", scan_image()); }
