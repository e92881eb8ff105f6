// What tree-elements.cpp shares with its version by hand.
#pragma once
#include "../workload.hpp"
#include <vector>

struct Node {
  u64 key;
  Node *left = nullptr, *right = nullptr;
};

// Links the nodes into an unbalanced search tree whose root is the first.
static void link(std::vector<Node> &nodes) {
  Node *root = nullptr;
  for (u64 seed = 0; Node &node : nodes) {
    node.key = seed = mix(seed + 1);
    Node **slot = &root;
    while (*slot) slot = node.key < (*slot)->key ? &(*slot)->left : &(*slot)->right;
    *slot = &node;
  }
}
