// An in-order tree walk that delegates to its subtrees with std::ranges::elements_of.
// packages: toolchain
// flags: -std=c++23
#include "../workload.hpp"
#include <generator>
#include <memory>

struct Node {
  u64 value;
  std::unique_ptr<Node> left, right;
};

std::unique_ptr<Node> build(u64 from, u64 to) {
  if (from == to) return nullptr;
  u64 middle = from + (to - from) / 2;
  return std::make_unique<Node>(mix(middle), build(from, middle), build(middle + 1, to));
}

std::generator<const u64 &> in_order(const Node &node) {
  if (node.left) co_yield std::ranges::elements_of(in_order(*node.left));
  co_yield node.value;
  if (node.right) co_yield std::ranges::elements_of(in_order(*node.right));
}

int main() {
  auto tree = build(0, opaque(1000));
  u64 sum = 0;
  for (int walk = 0; walk < 8'000; ++walk)
    for (u64 value : in_order(*tree)) sum = sum * 3 + value;
  std::printf("%lu\n", sum);
}
