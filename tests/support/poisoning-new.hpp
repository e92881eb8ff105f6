// Replaces the global operator new with one that counts live blocks, checks each delete and
// overwrites what is freed.
#pragma once
#include <cstring>

#include "check.hpp"

struct alignas(16) BlockHeader { std::size_t size; const void* self; };
static long block_count;

NOINLINE static long live_blocks() noexcept { return __atomic_load_n(opaque(&block_count), __ATOMIC_SEQ_CST); }

NOINLINE void* operator new(std::size_t n) {
  auto* header = static_cast<BlockHeader*>(std::malloc(sizeof(BlockHeader) + n));
  *header = {n, header};
  __atomic_add_fetch(&block_count, 1, __ATOMIC_SEQ_CST);
  return opaque(std::memset(header + 1, 0xCC, n));
}
NOINLINE void operator delete(void* p) noexcept {
  if (!p) return;
  auto* header = opaque(static_cast<BlockHeader*>(p)) - 1;
  CHECK(header->self == header);
  __atomic_sub_fetch(&block_count, 1, __ATOMIC_SEQ_CST);
  std::free(opaque(std::memset(header, 0xDD, sizeof(BlockHeader) + header->size)));
}
NOINLINE void operator delete(void* p, std::size_t n) noexcept {
  CHECK(!p || opaque(static_cast<BlockHeader*>(p))[-1].size == n);
  operator delete(p);
}
