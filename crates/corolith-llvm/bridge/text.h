// Text that Rust lends for one call, unless the function says otherwise.

#pragma once

#include "llvm/ADT/StringRef.h"

struct Text {
  const char *bytes;
  size_t length;
  operator llvm::StringRef() const { return {bytes, length}; }
};
