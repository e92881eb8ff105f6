// No coroutine, but the calls and locals that would get special care inside one.
#include <cerrno>
#include <pthread.h>

thread_local int counter;
struct Resource { ~Resource(); };
void consume(char*, pthread_t);

static int next_error() { return errno + ++counter; }

int work(int turns) {
  Resource resource;
  for (int i = 0; i < turns; ++i) {
    char buffer[64];
    consume(buffer, pthread_self());
  }
  return next_error();
}
