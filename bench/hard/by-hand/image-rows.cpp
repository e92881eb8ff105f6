// Sums and counts the pixels of a window that moves over an image, with nested loops.
#include "../image.hpp"

unsigned brightness(View view) {
  unsigned sum = 0;
  for (std::size_t y = 0; y < view.height; ++y)
    for (std::size_t x = 0; x < view.width; ++x) sum += view.origin[y * view.stride + x];
  return sum;
}
unsigned highlights(View view, std::uint8_t threshold) {
  unsigned count = 0;
  for (std::size_t y = 0; y < view.height; ++y)
    for (std::size_t x = 0; x < view.width; ++x) count += view.origin[y * view.stride + x] > threshold;
  return count;
}

int main() { std::printf("%lu\n", scan_image()); }
