// Of a local that is lent to other functions but not captured, only the fields that are written
// before a suspend and read after it are in the frame.
#include "coroutines.hpp"
#include "counting-new.hpp"

struct Record { long id; char text[400]; const long* link; short tag; };
NOINLINE static void fill(Record& r, long id, const long* link) noexcept {
  r = {id, {}, link, 7};
  r.text[id] = 'x';
}
NOINLINE static long sum(const Record& r) noexcept { return r.id + r.tag + r.text[r.id]; }

static Job read_later(long id, long& out) {
  Record r;
  fill(r, id, &out);
  out = sum(r);
  co_await std::suspend_always{};
  out = *r.link + r.id;
  co_await std::suspend_always{};
  out += r.tag;
}

static Job written_early(long id, long& out) {
  for (long turn = 0; turn < 2; ++turn) {
    Record r;
    r.id = id + turn;
    co_await std::suspend_always{};
    r.tag = 1;
    r.text[r.id] = 2;
    out += sum(r);
  }
}

static long run(Job (*start)(long, long&)) {
  long out = 0;
  Job job = opaque(start)(opaque(3), out);
  at_most("frame", last_size, 64);
  while (!job.h.done()) resume_deeper(job.h);
  job.h.destroy();
  return out;
}

int main() {
  CHECK(run(read_later) == 3 + 7 + 'x' + 3 + 7);
  CHECK(run(written_early) == 6 + 7);
  std::puts("ok");
}
