// The input and the driver of result-parser.cpp and of its version by hand.
#pragma once
#include "../workload.hpp"
#include <string>
#include <vector>

enum class Error { None, ExpectedDigit, ExpectedParenthesis, DivisionByZero };

inline void write_formula(std::string &text, u64 bits, int depth) {
  if (depth == 0 || bits >> 61 == 0) {
    text += bits % 997 == 0 ? "?" : std::to_string(1 + (bits >> 20) % 99);
    return;
  }
  text += '(';
  write_formula(text, mix(bits + 1), depth - 1);
  text += "+*+/"[bits >> 40 & 3];
  write_formula(text, mix(bits + 2), depth - 1);
  text += ')';
}

// `evaluate` yields the value of a formula, or else the number of its error.
template <class Evaluate> void evaluate_formulas(Evaluate evaluate) {
  std::vector<std::string> formulas(16);
  for (u64 index = 0; index < formulas.size(); ++index) write_formula(formulas[index], mix(index + 7), 4);
  u64 checksum = 0;
  for (u64 round = 0, rounds = opaque(1'000'000); round < rounds; ++round)
    checksum = checksum * 3 + evaluate(formulas[round % formulas.size()].c_str());
  std::printf("%lu\n", checksum);
}
