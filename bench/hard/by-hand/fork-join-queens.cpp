// Counts the solutions of the n-queens puzzle by fork and join. Jobs live on their parent's stack and pass
// through a work-stealing deque; a join runs jobs until its own are done.
#include "../queens.hpp"

struct Job {
  Board board;
  std::atomic<int> *pending;
  u64 result;
};
Deque<Job *> deque;

static u64 solutions(Board board) {
  if (board.columns == board.all) return 1;
  Job jobs[16];
  int children = 0;
  std::atomic<int> pending{1};
  for (unsigned free = board.free_squares(); free; free &= free - 1) {
    jobs[children] = {board.with(free & -free), &pending, 0};
    pending.fetch_add(1, std::memory_order_relaxed);
    deque.push(&jobs[children++]);
  }
  if (children) {
    pending.fetch_sub(1, std::memory_order_acq_rel);
    while (pending.load(std::memory_order_acquire) != 0)
      if (Job *job = deque.pop()) {
        job->result = solutions(job->board);
        job->pending->fetch_sub(1, std::memory_order_acq_rel);
      }
  }
  u64 total = 0;
  for (int i = 0; i < children; ++i) total += jobs[i].result;
  return total;
}

int main() {
  u64 sum = 0;
  for (int round = 0; round < 8; ++round) sum = sum * 3 + solutions({(1u << opaque(12)) - 1, 0, 0, 0});
  std::printf("%lu\n", sum);
}
