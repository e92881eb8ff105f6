// A promise and its return object point to each other. What is written through either pointer arrives, also when
// the pointer has been changed.
#include "check.hpp"
#include <cstring>

struct Number {
  struct promise_type;
  struct Object {
    long first = 0, second = 0;
    promise_type* promise;
    Object(promise_type* promise) : promise(promise) { promise->object = this, promise->out = &first; }
    ~Object() {}
    operator Number() const { return {first, second}; }
  };
  struct promise_type {
    Object* object;
    long* out;
    Object get_return_object() { return this; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    std::suspend_never yield_value(auto code) { return code(*this), std::suspend_never{}; }
    void return_value(long value) { *out = value; }
    void unhandled_exception() { std::abort(); }
  };
  long first, second;
};
using Promise = Number::promise_type;

NOINLINE static Number unchanged(long value) { co_return opaque(value); }
NOINLINE static Number changed(bool changes) {
  if (changes) co_yield [](Promise& promise) { promise.out = &promise.object->second; };
  co_return opaque(2);
}
NOINLINE static Number changed_by_the_way_back(bool changes) {
  opaque(0);
  if (changes) co_yield [](Promise& promise) { promise.object->promise->out = &promise.object->second; };
  co_return opaque(3);
}
// It is given only the return object.
static void redirect(Number::Object* object) { object->promise->out = &object->second; }
NOINLINE static Number changed_out_of_sight() {
  co_yield [](Promise& promise) { opaque(&redirect)(promise.object); };
  co_return opaque(4);
}
NOINLINE static Number copied_as_bytes(std::size_t size) {
  static long* copy;
  co_yield [=](Promise& promise) { std::memcpy(&copy, &promise.out, size); };
  *opaque(copy) = 6;
  co_yield [](Promise& promise) { promise.object->second = *promise.out; };
  co_return 5;
}

int main() {
  CHECK(unchanged(1).first == 1);
  CHECK(changed(opaque(false)).first == 2 && changed(opaque(true)).second == 2);
  CHECK(changed_by_the_way_back(opaque(false)).first == 3 && changed_by_the_way_back(opaque(true)).second == 3);
  CHECK(changed_out_of_sight().second == 4);
  Number copied = copied_as_bytes(opaque(sizeof(long*)));
  CHECK(copied.first == 5 && copied.second == 6);
  std::puts("ok");
}
