// allocated: not destroyed on every way out
// help: keep it in a local variable
#include "reasons.hpp"

static LazyJob child() { co_return; }
struct Owner {
  LazyJob job;
  ~Owner() { job.h.destroy(); }
};
void caller() {
#ifdef ADVISED
  Owner owner{child()};
  LazyJob job = owner.job;
#else
  LazyJob job = child();
#endif
  job.h.resume();
  if (three == 4) return;
#ifndef ADVISED
  job.h.destroy();  // note
#endif
}
