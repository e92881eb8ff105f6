// allocated: destroyed in a function that is not inlined
// help: always_inline
#include "reasons.hpp"

static LazyJob child() { co_return; }
#ifdef ADVISED
__attribute__((always_inline))
#else
NOINLINE
#endif
static void end(LazyJob job) { job.h.destroy(); }  // note
void caller() {
  LazyJob job = child();
  job.h.resume();
  end(job);
}
