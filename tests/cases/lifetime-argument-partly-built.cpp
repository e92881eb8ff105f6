// In an arm of a conditional operator, one member of an argument is built and the next one throws.
#include "coroutines.hpp"

namespace {

int released;

struct Ticket {
  int ids[8];
  explicit Ticket(int n) noexcept { for (int& id : ids) id = n; }
  Ticket(const Ticket&) = delete;
  ~Ticket() { released = ids[opaque(3)]; }
};
struct Name {
  int length;
  explicit Name(int n) : length(n) { if (n == 0) throw n; }
};
struct Login { Ticket ticket; Name name; };
struct Request { int kind; Login login; };

void send(Request request) { if (opaque(request.kind) == 0) throw 0; }

Job client(bool is_guest) {
  co_await std::suspend_always{};
  try {
    send({1, is_guest ? Login{Ticket(42), Name(0)} : Login{Ticket(7), Name(5)}});
  } catch (int) {}
}

}  // namespace

int main() {
  Job job = client(opaque(true));
  job.h.resume();
  job.h.destroy();
  CHECK(released == 42);
  std::puts("ok");
}
