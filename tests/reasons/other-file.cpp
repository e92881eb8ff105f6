// allocated: its body is in another file
// help: as in a header
#include "reasons.hpp"

#ifdef ADVISED
inline Generator child() { co_yield 1; }
#else
Generator child();
// The compiler takes this for another function.
Generator definition() asm("definition");
Generator definition() { co_yield 1; }
asm(".globl _Z5childv\n.set _Z5childv, definition");
#endif
void caller() {
  child().next();
}
