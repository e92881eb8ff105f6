// Each workload here is built once for each header in libraries/, which LIBRARY then names. It defines:
//   Task<T>            the library's task type
//   run(task)          runs a Task<u64> to its end on one thread, and returns its result
//   SUM_OF_BOTH(a, b)  an expression that awaits two tasks together and adds their results
//   RESCHEDULE()       an expression that suspends the task until the library's executor resumes it
#pragma once
#include "../workload.hpp"

#include LIBRARY
