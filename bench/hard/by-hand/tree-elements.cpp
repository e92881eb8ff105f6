// Lists a binary search tree in order with a cursor that keeps an explicit stack.
#include "../tree.hpp"

class Cursor {
public:
  explicit Cursor(const Node &root) : unvisited(&root) {}
  const Node *next() {
    for (; unvisited; unvisited = unvisited->left) path.push_back(unvisited);
    if (path.empty()) return nullptr;
    const Node *node = path.back();
    path.pop_back();
    unvisited = node->right;
    return node;
  }

private:
  const Node *unvisited;
  std::vector<const Node *> path;
};

int main() {
  std::vector<Node> nodes(opaque(2'000));
  link(nodes);
  u64 sum = 0;
  for (int round = opaque(5'000); round > 0; --round)
    for (Cursor cursor(nodes[0]); const Node *node = cursor.next();) sum = sum * 3 + node->key;
  std::printf("%lu\n", sum);
}
