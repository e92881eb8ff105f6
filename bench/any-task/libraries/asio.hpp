// packages: toolchain
// flags: -DNDEBUG
#include <asio/co_spawn.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

template <class T> using Task = asio::awaitable<T>;
inline u64 run(Task<u64> task) {
  asio::io_context context(1);
  auto result = asio::co_spawn(context, std::move(task), asio::use_future);
  context.run();
  return result.get();
}
using asio::experimental::awaitable_operators::operator&&;
#define SUM_OF_BOTH(a, b) std::apply(std::plus{}, co_await (a && b))
#define RESCHEDULE() co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable)
