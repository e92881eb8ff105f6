// What context-layers.cpp shares with its version by hand.
#pragma once
#include "../workload.hpp"
#include <atomic>

struct BadBlock { u64 key; };
struct Cancelled {};
struct Executor { u64 reads = 0; };
struct CancelToken {
  const std::atomic<bool> *flag = nullptr;
  bool requested() const { return flag && flag->load(std::memory_order_acquire); }
};

struct Store {
  virtual u64 read(u64 key) const = 0;
  virtual ~Store() = default;
};
struct FlakyStore : Store {
  [[gnu::noinline]] u64 read(u64 key) const override {
    u64 block = mix(key);
    if (block >> 48 == 0x5A5A) throw BadBlock{key};
    return block;
  }
};

struct Context {
  Executor *executor = nullptr;
  CancelToken token;
};
