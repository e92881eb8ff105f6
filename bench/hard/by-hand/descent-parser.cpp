// A recursive-descent calculator whose grammar rules are plain functions.
#include "../expressions.hpp"

static u64 expression(Input &in);

static u64 number(Input &in) {
  if (!in.at_digit()) throw SyntaxError{in.next};
  u64 value = 0;
  while (in.at_digit()) value = value * 10 + (*in.next++ - '0');
  return value;
}
static u64 factor(Input &in) {
  if (in.accept('-')) return -factor(in);
  if (!in.accept('(')) return number(in);
  u64 value = expression(in);
  in.expect(')');
  return value;
}
static u64 term(Input &in) {
  u64 value = factor(in);
  while (in.accept('*')) value *= factor(in);
  return value;
}
static u64 expression(Input &in) {
  u64 value = term(in);
  for (;;) {
    if (in.accept('+')) value += term(in);
    else if (in.accept('-')) value -= term(in);
    else return value;
  }
}
static u64 statements(Input in) {
  u64 sum = 0;
  while (*in.next) {
    sum = sum * 3 + expression(in);
    in.expect(';');
  }
  return sum;
}

int main() {
  std::string text;
  for (u64 seed = 1, line = 0; line < 40; ++line, text += ';') write_expression(text, seed, 7);
  u64 sum = 0;
  for (int round = opaque(4'000); round > 0; --round) sum = mix(sum) + statements({opaque(text.c_str())});
  std::printf("%lu\n", sum);
}
