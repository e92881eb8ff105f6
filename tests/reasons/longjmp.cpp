// allocated: by longjmp
// help: an object whose destructor
// before: -fno-exceptions
// after: -fno-exceptions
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
