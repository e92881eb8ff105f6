// A join's coroutine links a local into an internal variable whose initial value points to itself. It must compile.
#include "join.hpp"
#include "room.hpp"

// A ring, whose head points to itself while it is empty.
struct Node { Node* next; };
static Node active{&active};
struct Registered : Node {
  Registered() : Node{active.next} { active.next = this; }
  ~Registered() { active.next = next; }
};
NOINLINE int count_active() { int n = 0; for (Node* at = active.next; at != &active; at = at->next) ++n; return n; }
static Branch add(long& sum, long n) { sum += n; co_return 0; }
NOINLINE Job parent(long n, long& out) {
  Registered request;
  CHECK(count_active() == 1);
  long sum = 0;
  for (long i = 0; i < n; ++i) co_await Join(add(sum, i), add(sum, 1));
  out = sum;
}

int main() {
  long out = 0;
  Job job = parent(opaque(4L), out);
  CHECK(out == 10 && count_active() == 0);
  std::puts("ok");
}
