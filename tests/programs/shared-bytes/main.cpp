// Locals of different types may share frame bytes. No access to one may pass an access to the next,
// though their types only show once the accessors are inlined by the linker.
#include "coroutines.hpp"

extern "C" {
long read_long(const long*, long) noexcept;
void write_long(long*, long, long) noexcept;
double read_double(const double*, long) noexcept;
void write_double(double*, long, double) noexcept;
}

static long longs;
static double doubles;

// The read of the old owner is first needed after the new owner's write.
NOINLINE Job late_read(long i, long j) {
  long first;
  {
    long a[16];
    write_long(a, j, 5);
    co_await std::suspend_always{};
    first = read_long(a, i);
  }
  double b[16];
  write_double(b, j, 2.5);
  longs += first;
  co_await std::suspend_always{};
  doubles += read_double(b, i);
}

// Each owner's last write comes just before the next one's first, turn after turn.
NOINLINE Job alternating(long i, long j, int turns) {
  while (turns--) {
    {
      long a[16];
      write_long(a, i, 10);
      co_await std::suspend_always{};
      write_long(a, j, read_long(a, i) + longs);
      longs = read_long(a, i);
    }
    {
      double b[16];
      write_double(b, i, 0.5);
      co_await std::suspend_always{};
      write_double(b, j, read_double(b, i) + doubles);
      doubles = read_double(b, i);
    }
  }
}

// The same holds for the frames of children that run one after the other.
static Task long_child(long i, long j) {
  long a[16];
  write_long(a, j, 7);
  co_await std::suspend_always{};
  co_return read_long(a, i);
}
static Task double_child(long i, long j) {
  double b[16];
  write_double(b, j, 3.0);
  co_await std::suspend_always{};
  co_return read_double(b, i);
}
static long finish(Task task) { task.h.resume(); return task.run(); }
NOINLINE long siblings(long i, long j) {
  long first = finish(long_child(i, j));
  return finish(double_child(i, j)) * 10 + first;
}

static void finish(Job job) {
  while (!job.h.done()) job.h.resume();
  job.h.destroy();
}

int main() {
  longs = opaque(100L);
  finish(late_read(opaque(3L), opaque(3L)));
  CHECK(longs == 105 && doubles == 2.5);
  finish(alternating(opaque(4L), opaque(4L), opaque(3)));
  CHECK(longs == 135 && doubles == 4.0);
  CHECK(siblings(opaque(5L), opaque(5L)) == 37);
  std::puts("ok");
}
