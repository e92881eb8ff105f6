// packages: toolchain
// flags: -DNDEBUG -lboost_cobalt
#include <boost/asio/post.hpp>
#include <boost/cobalt/join.hpp>
#include <boost/cobalt/op.hpp>
#include <boost/cobalt/run.hpp>
#include <boost/cobalt/task.hpp>

template <class T> using Task = boost::cobalt::task<T>;
inline u64 run(Task<u64> task) { return boost::cobalt::run(std::move(task)); }
#define SUM_OF_BOTH(a, b) std::apply(std::plus{}, co_await boost::cobalt::join(a, b))
#define RESCHEDULE() co_await boost::asio::post(co_await boost::cobalt::this_coro::executor, boost::cobalt::use_op)
