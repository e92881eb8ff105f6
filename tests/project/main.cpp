#include "numbers.hpp"
#include <cstdio>

int main() {
  if (sum_of_squares(10) != 385) return 1;
  std::puts("ok");
}
