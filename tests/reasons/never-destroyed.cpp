// allocated: is not seen to destroy it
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
  owner.job.h.resume();
#else
  child().h.resume();
#endif
}
