// A pointer that walks over the owners of coroutines reaches each in turn: in an array, in a list whose
// first node is a local, from the back, and by turns between two locals.
#include "owners.hpp"

static Task identity(long n) { co_return n; }

static Task await_each(long count) {
  Task tasks[] = {identity(1), identity(2), identity(3), identity(4)};
  long digits = 0;
  for (Task* next = tasks; next != tasks + count; ++next) digits = digits * 10 + co_await *next;
  co_return digits;
}

struct Node { Generator source; Node* next; };

NOINLINE static long pull_each(Node* rest) {
  Node head{count_from(1), rest};
  long digits = 0;
  for (Node* node = &head; node; node = node->next) digits = digits * 10 + pull(node->source);
  return digits;
}

NOINLINE static long pull_backwards(long count) {
  Generator sources[] = {count_from(1), count_from(2), count_from(3)};
  long digits = 0;
  for (Generator* end = sources + 3; count--;) digits = digits * 10 + pull(*--end);
  return digits;
}

NOINLINE static long pull_by_turns(long count) {
  Generator first = count_from(1), second = count_from(5);
  long digits = 0;
  for (Generator *one = &first, *other = &second; count--; std::swap(one, other)) digits = digits * 10 + pull(*one);
  return digits;
}

int main() {
  CHECK(await_each(opaque(4)).run() == 1234);
  Node last{count_from(3), nullptr}, middle{count_from(2), &last};
  CHECK(pull_each(opaque(&middle)) == 123);
  CHECK(pull_backwards(opaque(3)) == 321);
  CHECK(pull_by_turns(opaque(4)) == 1526);
  std::puts("ok");
}
