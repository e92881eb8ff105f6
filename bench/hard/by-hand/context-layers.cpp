// Account queries pass through four layers of plain calls, down to a virtual store that now and then throws.
#include "../store.hpp"

static u64 read_block(const Context &context, const Store &store, u64 key) {
  if (context.token.requested()) throw Cancelled{};
  ++context.executor->reads;
  return store.read(key);
}
static u64 read_row(const Context &context, const Store &store, u64 key) {
  u64 index = read_block(context, store, key);
  return index ^ read_block(context, store, index >> 20);
}
static bool is_open(const Context &context, const Store &store, u64 account) {
  return (read_row(context, store, ~account) & 0x700) != 0;
}
static u64 balance(const Context &context, const Store &store, u64 account) {
  return is_open(context, store, account) ? read_row(context, store, account) >> 40 : 0;
}
static u64 audit(const Context &context, const Store &store, u64 accounts) {
  u64 sum = 0;
  for (u64 account = 0; account < accounts; ++account) {
    try {
      sum += balance(context, store, account);
    } catch (const BadBlock &bad) {
      sum ^= bad.key;
    }
  }
  return sum;
}

int main() {
  FlakyStore store;
  Executor executor;
  std::atomic<bool> stop{false};
  u64 sum = audit({&executor, {opaque(&stop)}}, *opaque<Store *>(&store), opaque(2'500'000));
  std::printf("%lu\n", sum + executor.reads);
}
