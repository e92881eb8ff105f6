// What image-rows.cpp shares with its version by hand.
#pragma once
#include "../workload.hpp"
#include <vector>

struct View {
  const std::uint8_t *origin;
  std::size_t width, height, stride;
  View crop(std::size_t x, std::size_t y, std::size_t w, std::size_t h) const {
    return {origin + y * stride + x, w, h, stride};
  }
};

unsigned brightness(View view);
unsigned highlights(View view, std::uint8_t threshold);

static u64 scan_image() {
  std::size_t width = opaque(640), height = opaque(480);
  std::vector<std::uint8_t> bytes(width * height);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = mix(i) >> 56;
  View image{bytes.data(), width, height, width};
  u64 sum = 0;
  for (std::size_t frame = 0, frames = opaque(1'000); frame < frames; ++frame) {
    View window = image.crop(frame % 32, frame % 24, width - 40, height - 30);
    sum = mix(sum) + brightness(window) + highlights(window, 128 + frame % 100);
  }
  return sum;
}
