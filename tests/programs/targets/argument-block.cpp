// On 32-bit Windows, `take`'s arguments are built in place on the stack, so no suspend may come between.
#include "freestanding.cpp"

int take(Object, int, Object);
Task suspends_among_arguments() { co_return take(Object(1), co_await Queued{}, Object(2)); }
