#include "../pages.hpp"
#include <vector>

struct Scan {
  u64 row, end, total, pages[2];
  int missing;
};
struct Read {
  Scan *scan;
  int side;
};
std::vector<Read> pending;

static void advance(Scan &s) {
  for (; s.row != s.end; ++s.row) {
    for (int side = 0; side < 2; ++side) {
      if (is_resident(2 * s.row + side)) s.pages[side] = page_contents(2 * s.row + side);
      else ++s.missing, pending.push_back({&s, side});
    }
    if (s.missing) return;
    s.total += merge_rows(s.pages[0], s.pages[1]);
  }
}
static void on_read(Scan &s, int side) {
  s.pages[side] = page_contents(2 * s.row + side);
  if (--s.missing) return;
  s.total += merge_rows(s.pages[0], s.pages[1]);
  ++s.row;
  advance(s);
}

int main() {
  std::vector<Scan> parts(scans);
  u64 rows = opaque(400'000);
  for (u64 part = 0; part < scans; ++part) {
    parts[part].row = part * rows;
    parts[part].end = (part + 1) * rows;
    advance(parts[part]);
  }
  for (std::vector<Read> done; !pending.empty(); done.clear()) {
    done.swap(pending);
    for (Read read : done) on_read(*read.scan, read.side);
  }
  u64 sum = 0;
  for (Scan &part : parts) sum += part.total;
  std::printf("%lu\n", sum);
}
