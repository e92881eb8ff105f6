// The ordinary functions of csv-fields.cpp and of its version by hand.
#pragma once
#include "../workload.hpp"
#include <string>
#include <string_view>

inline std::string make_table(u64 rows) {
  std::string text;
  for (u64 row = 1; row <= rows; ++row)
    for (u64 column = 0; column < 4; ++column)
      text += std::to_string(mix(row * 4 + column) % 900 + 100) + (column == 3 ? '\n' : ',');
  return text;
}

[[gnu::noinline]] inline u64 to_number(std::string_view digits) {
  u64 number = 0;
  for (char digit : digits) number = number * 10 + (digit - '0');
  return number;
}
