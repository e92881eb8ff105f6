#include "numbers.hpp"

static Generator squares_to(long last) {
  for (Generator numbers = count_to(last); numbers.next();) co_yield numbers.value() * numbers.value();
}

long sum_of_squares(long last) {
  long sum = 0;
  for (Generator squares = squares_to(last); squares.next();) sum += squares.value();
  return sum;
}
