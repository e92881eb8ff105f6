// The ordinary functions of async-stream.cpp and of its version by hand.
#pragma once
#include "../workload.hpp"
#include <array>

struct Sample {
  unsigned sensor, reading;
};
using Packet = std::array<u64, 16>;

constexpr u64 feeds = 8;

[[gnu::noinline]] inline void receive(Packet &packet, u64 sequence) {
  for (u64 i = 0; i < packet.size(); ++i) packet[i] = mix(sequence * packet.size() + i);
}
inline Sample parse(u64 word) { return {unsigned(word >> 56), unsigned(word >> 20) & 0xFFFF}; }
inline bool is_plausible(const Sample &sample) { return sample.sensor >= 8; }
[[gnu::noinline]] inline unsigned calibrate(const Sample &sample) { return sample.reading * 3 + sample.sensor; }
