#include "../formulas.hpp"

struct Result {
  u64 value;
  Error error = Error::None;
  bool failed() const { return error != Error::None; }
};

static Result sum(const char *&next);

static Result number(const char *&next) {
  if (*next < '0' || *next > '9') return {0, Error::ExpectedDigit};
  u64 value = 0;
  while (*next >= '0' && *next <= '9') value = value * 10 + (*next++ - '0');
  return {value};
}

static Result factor(const char *&next) {
  if (*next != '(') return number(next);
  Result inner = sum(++next);
  if (!inner.failed() && *next++ != ')') return {0, Error::ExpectedParenthesis};
  return inner;
}

static Result product(const char *&next) {
  Result total = factor(next);
  while (!total.failed() && (*next == '*' || *next == '/')) {
    bool divides = *next++ == '/';
    Result operand = factor(next);
    if (operand.failed()) return operand;
    if (divides && operand.value == 0) return {0, Error::DivisionByZero};
    total.value = divides ? total.value / operand.value : total.value * operand.value;
  }
  return total;
}

static Result sum(const char *&next) {
  Result total = product(next);
  while (!total.failed() && *next == '+') {
    Result operand = product(++next);
    if (operand.failed()) return operand;
    total.value += operand.value;
  }
  return total;
}

int main() {
  evaluate_formulas([](const char *text) {
    Result result = sum(text);
    return result.failed() ? u64(result.error) : result.value;
  });
}
