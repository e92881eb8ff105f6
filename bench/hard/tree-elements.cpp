// Lists a binary search tree in order with a generator that delegates to itself. The outermost generator
// tracks the innermost, so each key reaches the consumer in one step.
#include "tree.hpp"
#include <coroutine>
#include <exception>
#include <iterator>
#include <utility>

template <class G> struct ElementsOf { G generator; };
template <class G> ElementsOf(G) -> ElementsOf<G>;

template <class T> class Generator {
public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct Descend : std::suspend_always {
    Generator inner;
    Handle await_suspend(Handle outer) noexcept {
      promise_type &child = inner.handle.promise();
      child.parent = outer;
      child.root = outer.promise().root;
      return child.root->leaf = inner.handle;
    }
    void await_resume() {
      if (auto &error = inner.handle.promise().error) std::rethrow_exception(error);
    }
  };
  struct Ascend : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept {
      promise_type &child = self.promise();
      if (!child.parent) return std::noop_coroutine();
      return child.root->leaf = child.parent;
    }
  };
  struct promise_type {
    promise_type *root = this;
    Handle parent;
    Handle leaf;                // Used in the root only.
    const T *current = nullptr; // Used in the root only.
    std::exception_ptr error;
    Generator get_return_object() { return Generator(leaf = Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Ascend final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const T &value) noexcept {
      root->current = &value;
      return {};
    }
    Descend yield_value(ElementsOf<Generator> nested) noexcept { return {{}, std::move(nested.generator)}; }
    void return_void() {}
    void unhandled_exception() {
      if (!parent) throw;
      error = std::current_exception();
    }
  };
  struct Iterator {
    Handle root;
    const T &operator*() const { return *root.promise().current; }
    void operator++() { root.promise().leaf.resume(); }
    bool operator==(std::default_sentinel_t) const { return root.done(); }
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

Generator<u64> in_order(const Node &node) {
  if (node.left) co_yield ElementsOf{in_order(*node.left)};
  co_yield node.key;
  if (node.right) co_yield ElementsOf{in_order(*node.right)};
}

int main() {
  std::vector<Node> nodes(opaque(2'000));
  link(nodes);
  u64 sum = 0;
  for (int round = opaque(5'000); round > 0; --round)
    for (u64 key : in_order(nodes[0])) sum = sum * 3 + key;
  std::printf("%lu\n", sum);
}
