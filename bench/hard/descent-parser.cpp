// A recursive-descent calculator whose grammar rules are lazy tasks that await one another.
#include "expressions.hpp"
#include "lazy.hpp"

Lazy<u64> expression(Input &in);

Lazy<u64> number(Input &in) {
  if (!in.at_digit()) throw SyntaxError{in.next};
  u64 value = 0;
  while (in.at_digit()) value = value * 10 + (*in.next++ - '0');
  co_return value;
}
Lazy<u64> factor(Input &in) {
  if (in.accept('-')) co_return -co_await factor(in);
  if (!in.accept('(')) co_return co_await number(in);
  u64 value = co_await expression(in);
  in.expect(')');
  co_return value;
}
Lazy<u64> term(Input &in) {
  u64 value = co_await factor(in);
  while (in.accept('*')) value *= co_await factor(in);
  co_return value;
}
Lazy<u64> expression(Input &in) {
  u64 value = co_await term(in);
  for (;;) {
    if (in.accept('+')) value += co_await term(in);
    else if (in.accept('-')) value -= co_await term(in);
    else co_return value;
  }
}
Lazy<u64> statements(Input in) {
  u64 sum = 0;
  while (*in.next) {
    sum = sum * 3 + co_await expression(in);
    in.expect(';');
  }
  co_return sum;
}

int main() {
  std::string text;
  for (u64 seed = 1, line = 0; line < 40; ++line, text += ';') write_expression(text, seed, 7);
  u64 sum = 0;
  for (int round = opaque(4'000); round > 0; --round) sum = mix(sum) + run(statements({opaque(text.c_str())}));
  std::printf("%lu\n", sum);
}
