// What fork-join-queens.cpp shares with its version by hand.
#pragma once
#include "../workload.hpp"
#include <array>
#include <atomic>

// The owner's end of a work-stealing deque. Thieves would advance `top`.
template <class Item> class Deque {
public:
  void push(Item job) {
    long end = bottom.load(std::memory_order_relaxed);
    slots[end & 255].store(job, std::memory_order_relaxed);
    bottom.store(end + 1, std::memory_order_release);
  }
  Item pop() {
    long last = bottom.fetch_sub(1) - 1, first = top.load();
    Item job = nullptr;
    if (first <= last) job = slots[last & 255].load(std::memory_order_relaxed);
    if (first < last) return job;
    if (first == last && !top.compare_exchange_strong(first, first + 1)) job = nullptr;
    bottom.store(last + 1, std::memory_order_relaxed);
    return job;
  }

private:
  std::atomic<long> top{0}, bottom{0};
  std::array<std::atomic<Item>, 256> slots{};
};

struct Board {
  unsigned all, columns = 0, left = 0, right = 0;
  unsigned free_squares() const { return all & ~(columns | left | right); }
  Board with(unsigned queen) const { return {all, columns | queen, (left | queen) << 1, (right | queen) >> 1}; }
};
