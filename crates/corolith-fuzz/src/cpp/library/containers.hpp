
// Places for the objects that own coroutines. Each destroys its last member first.

template <class T> struct Box {
  T* pointer;
  ~Box() { delete pointer; }
};

template <class T> struct Node {
  T owner;
  Node* next = nullptr;
};
template <class T> inline T& nth(Node<T>* node, u64 index) noexcept {
  while (index--) node = node->next;
  return node->owner;
}

struct Into { void* place; };
inline void* operator new(u64, Into into) noexcept { return into.place; }

template <class T> struct Vector {
  T *first, *last;
  explicit Vector(u64 capacity) : first((T*)operator new(capacity * sizeof(T))), last(first) {}
  void push(T&& item) noexcept { new (Into{last++}) T(MOVE(item)); }
  ~Vector() {
    while (last != first) (--last)->~T();
    operator delete(first);
  }
};
