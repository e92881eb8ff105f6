// allocated: an exception can leave the caller
// help: an object whose destructor
#include "reasons.hpp"

#ifdef ADVISED
using Result = Generator;
#else
using Result = LazyJob;
#endif
static Result child() { co_return; }
void caller() {
  Result result = child();
  unknown(result.h.address());  // note
#ifndef ADVISED
  result.h.destroy();
#endif
}
