// allocated: stored in a container
// help: keep it in a local variable
#include "reasons.hpp"

static Generator child() { co_yield 1; }
void caller() {
#ifdef ADVISED
  for (long i = 0; i < three; ++i) child().next();
#else
  std::vector<Generator> all;
  for (long i = 0; i < three; ++i) all.push_back(child());  // note
  for (Generator& one : all) one.next();
#endif
}
