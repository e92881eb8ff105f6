// Evaluates formulas by recursive descent. Each rule returns a value or an error, and co_await passes an
// error upwards by destroying the coroutine.
#include "formulas.hpp"
#include <coroutine>

template <class T> struct [[nodiscard]] Result {
  T value{};
  Error error = Error::None;

  struct promise_type {
    Result *result;

    // It becomes a Result when the coroutine returns to its caller.
    struct Pending {
      Result result;
      explicit Pending(promise_type &promise) { promise.result = &result; }
      Pending(const Pending &) = delete;
      operator Result() const { return result; }
    };
    Pending get_return_object() { return Pending{*this}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(T value) { result->value = value; }
    void return_value(Error error) { result->error = error; }
    void unhandled_exception() { throw; }
  };

  bool await_ready() const { return error == Error::None; }
  template <class Promise> void await_suspend(std::coroutine_handle<Promise> caller) const {
    caller.promise().return_value(error);
    caller.destroy();
  }
  T await_resume() const { return value; }
};

static Result<u64> sum(const char *&next);

static Result<u64> number(const char *&next) {
  if (*next < '0' || *next > '9') co_return Error::ExpectedDigit;
  u64 value = 0;
  while (*next >= '0' && *next <= '9') value = value * 10 + (*next++ - '0');
  co_return value;
}

static Result<u64> factor(const char *&next) {
  if (*next != '(') co_return co_await number(next);
  u64 value = co_await sum(++next);
  if (*next++ != ')') co_return Error::ExpectedParenthesis;
  co_return value;
}

static Result<u64> product(const char *&next) {
  u64 value = co_await factor(next);
  while (*next == '*' || *next == '/') {
    bool divides = *next++ == '/';
    u64 operand = co_await factor(next);
    if (divides && operand == 0) co_return Error::DivisionByZero;
    value = divides ? value / operand : value * operand;
  }
  co_return value;
}

static Result<u64> sum(const char *&next) {
  u64 value = co_await product(next);
  while (*next == '+') value += co_await product(++next);
  co_return value;
}

int main() {
  evaluate_formulas([](const char *text) {
    Result<u64> result = sum(text);
    return result.error == Error::None ? result.value : u64(result.error);
  });
}
