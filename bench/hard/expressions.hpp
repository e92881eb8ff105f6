// What descent-parser.cpp shares with its version by hand.
#pragma once
#include "../workload.hpp"
#include <string>

struct SyntaxError { const char *where; };

struct Input {
  const char *next;
  bool accept(char c) { return *next == c ? ++next, true : false; }
  bool at_digit() const { return *next >= '0' && *next <= '9'; }
  void expect(char c) {
    if (!accept(c)) throw SyntaxError{next};
  }
};

// Appends a random expression, nested at most `depth` deep.
static void write_expression(std::string &text, u64 &seed, int depth) {
  auto roll = [&](u64 sides) { return ((seed = mix(seed + 1)) >> 32) % sides; };
  for (u64 operands = 2 + roll(3); operands--;) {
    if (roll(8) == 0) text += '-';
    if (depth > 0 && roll(5) < 2) {
      text += '(';
      write_expression(text, seed, depth - 1);
      text += ')';
    } else {
      text += std::to_string(roll(500));
    }
    if (operands) text += "+-*"[roll(3)];
  }
}
