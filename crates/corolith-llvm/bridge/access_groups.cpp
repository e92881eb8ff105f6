// The metadata `!llvm.access.group`: one group, or a list of them.

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;

extern "C" {

MDNode *bridge_access_group(Module *module, const char *name, size_t length) {
  NamedMDNode *holder = module->getOrInsertNamedMetadata({name, length});
  if (!holder->getNumOperands())
    holder->addOperand(MDNode::getDistinct(module->getContext(), {}));
  return holder->getOperand(0);
}

bool bridge_is_in_group(Instruction *instruction, MDNode *group) {
  MDNode *groups = instruction->getMetadata(LLVMContext::MD_access_group);
  return groups && (groups == group || is_contained(groups->operands(), group));
}

void bridge_join_group(Instruction *instruction, MDNode *group) {
  MDNode *groups = instruction->getMetadata(LLVMContext::MD_access_group);
  instruction->setMetadata(LLVMContext::MD_access_group, uniteAccessGroups(groups, group));
}

void bridge_leave_group(Instruction *instruction, MDNode *group) {
  if (!bridge_is_in_group(instruction, group))
    return;
  MDNode *others = nullptr;
  for (Metadata *other : instruction->getMetadata(LLVMContext::MD_access_group)->operands())
    if (other != group)
      others = uniteAccessGroups(others, cast<MDNode>(other));
  instruction->setMetadata(LLVMContext::MD_access_group, others);
}
}
