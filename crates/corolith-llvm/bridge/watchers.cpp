// Telling when a value is deleted.

#include "llvm/IR/ValueHandle.h"

using namespace llvm;

struct Watcher final : CallbackVH {
  void (*tell)(Value *);
  Watcher(Value *value, void (*tell)(Value *)) : CallbackVH(value), tell(tell) {}

  // `tell` may free the watcher.
  void deleted() override {
    Value *value = getValPtr();
    setValPtr(nullptr);
    tell(value);
  }
};

extern "C" {

Watcher *bridge_watcher(Value *value, void (*tell)(Value *)) { return new Watcher(value, tell); }
void bridge_watcher_free(Watcher *watcher) { delete watcher; }
}
