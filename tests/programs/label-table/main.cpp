// An inline function that jumps through a table of its labels works in every file, also in a fused child.
#include "coroutines.hpp"
#include "interpreter.hpp"

Task child(const unsigned char* code) { co_return interpret("", code, 3, 1); }
Task parent(const unsigned char* code) { co_return co_await child(code); }

unsigned char program[] = {0, 1, 0, 2};

int main() {
  CHECK(parent(program).run() == 11 && interpret_elsewhere(program, 3, 1) == 11);
  std::puts("ok");
}
