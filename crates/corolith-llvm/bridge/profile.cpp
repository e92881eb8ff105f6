// The counts of a profile, as the IR carries them.

#include "version.h"

#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

extern "C" {

bool bridge_entry_count(Function *function, uint64_t *count) {
  auto known = version::entryCountOf(*function);
  *count = known.value_or(0);
  return known.has_value();
}

void bridge_set_entry_count(Function *function, uint64_t count) { function->setEntryCount(count); }

// `weights` has room for one weight for each successor.
bool bridge_branch_weights(Instruction *terminator, uint32_t *weights) {
  SmallVector<uint32_t> found;
  if (!extractBranchWeights(*terminator, found) || found.size() != terminator->getNumSuccessors())
    return false;
  copy(found, weights);
  return true;
}

bool bridge_profile_summary(Module *module, uint64_t *hotCount, bool *isExact) {
  ProfileSummaryInfo summary(*module);
  if (!summary.hasProfileSummary())
    return false;
  *hotCount = summary.getOrCompHotCountThreshold();
  *isExact = !summary.hasSampleProfile();
  return true;
}
}
