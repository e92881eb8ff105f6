// A parameter keeps its value after a suspend, also if the promise's operator new reports it when it fails,
// and whether or not it takes it as noescape.
// flags:
// flags: -DNOESCAPE
#include "coroutines.hpp"

struct Request { long id, budget; };
#ifdef NOESCAPE
#define TAKEN [[clang::noescape]]
static void print(const Request& request) { std::printf("%ld\n", request.id); }
[[noreturn]] NOINLINE void refuse(const Request& request) { opaque(&print)(request); std::abort(); }
#else
#define TAKEN
const Request* volatile culprit;
[[noreturn]] NOINLINE void refuse(const Request& request) { culprit = &request; std::abort(); }
#endif

struct Budgeted {
  static void* operator new(std::size_t size, TAKEN const Request& request) {
    if (long(size) > request.budget) refuse(request);
    return ::operator new(size);
  }
  static void operator delete(void* block) { ::operator delete(block); }
};
using Handler = BasicJob<std::suspend_always, std::suspend_always, Budgeted>;

Request served;
NOINLINE Handler serve(Request request) {
  served = request;
  co_return;
}

int main() {
  Handler handler = serve({opaque(7L), opaque(4096L)});
  scrub_stack();
  resume_deeper(handler.h);
  CHECK(served.id == 7 && served.budget == 4096);
  handler.h.destroy();
  std::puts("ok");
}
