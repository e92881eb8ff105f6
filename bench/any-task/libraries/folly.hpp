// packages: folly toolchain
// flags: -DNDEBUG -DGLOG_USE_GLOG_EXPORT -lfolly -lglog -lfmt
#include <folly/coro/BlockingWait.h>
#include <folly/coro/Collect.h>
#include <folly/coro/CurrentExecutor.h>
#include <folly/coro/Task.h>

using folly::coro::Task;
inline u64 run(Task<u64> task) { return folly::coro::blockingWait(std::move(task)); }
#define SUM_OF_BOTH(a, b) std::apply(std::plus{}, co_await folly::coro::collectAll(a, b))
#define RESCHEDULE() co_await folly::coro::co_reschedule_on_current_executor
