// Copying instructions between functions, with their debug information.

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace {
// A function may list its local types and static variables. They exist once, however many parts it has.
bool existsOnce(const Metadata *node) { return isa<DIType, DIGlobalVariableExpression>(node); }
} // namespace

// Maps metadata only. Operands are left for the caller to set.
struct Copier {
  ValueToValueMapTy map;
  DISubprogram *source = nullptr;
  ValueMapper mapper{map, RF_IgnoreMissingLocals};
  SmallPtrSet<MDNode *, 32> seen;
  bool sameFunction = false;

  bool isShared(const MDNode *node) const {
    if (auto *scope = dyn_cast<DILocalScope>(node))
      return scope->getSubprogram() != source;
    if (auto *variable = dyn_cast<DILocalVariable>(node))
      return variable->getScope()->getSubprogram() != source;
    // An empty tuple is an access group.
    auto *tuple = dyn_cast<MDTuple>(node);
    return isa<DICompileUnit>(node) || existsOnce(node) || (tuple && !tuple->getNumOperands());
  }

  // Maps to itself each node below `root` that both functions are to share. The mapper would copy it.
  void share(Metadata *root) {
    for (SmallVector<Metadata *> pending{root}; !pending.empty();) {
      auto *node = dyn_cast_or_null<MDNode>(pending.pop_back_val());
      if (!node || !seen.insert(node).second)
        continue;
      if (isShared(node))
        map.MD()[node].reset(node);
      else
        pending.append(node->op_begin(), node->op_end());
    }
  }

  MDNode *copyOf(MDNode *node) {
    share(node);
    return mapper.mapMDNode(*node);
  }

  void remap(Instruction &instruction) {
    SmallVector<std::pair<unsigned, MDNode *>> attached;
    instruction.getAllMetadata(attached);
    for (auto [kind, node] : attached)
      share(node);
    for (Value *operand : instruction.operands())
      if (auto *wrapped = dyn_cast<MetadataAsValue>(operand))
        share(wrapped->getMetadata());
    mapper.remapInstruction(instruction);
  }

  void remap(DbgRecord &record, Module *module) {
    share(record.getDebugLoc().get());
    if (auto *label = dyn_cast<DbgLabelRecord>(&record))
      share(label->getLabel());
    else
      share(cast<DbgVariableRecord>(record).getVariable());
    mapper.remapDbgRecord(module, record);
  }
};

extern "C" {

Copier *bridge_copier(Function *from, Function *to) {
  auto *copier = new Copier;
  copier->sameFunction = from == to;
  copier->source = from->getSubprogram();
  if (copier->source && from != to) {
    auto *copy = cast<DISubprogram>(copier->copyOf(copier->source));
    auto *name = MDString::get(to->getContext(), to->getName());
    copy->replaceLinkageName(name);
    // A member needs a declaration, and the original's would give a debugger the original's linkage name.
    if (DISubprogram *declaration = copy->getDeclaration()) {
      TempDISubprogram own = declaration->clone();
      own->replaceLinkageName(name);
      copy->replaceDeclaration(MDNode::replaceWithUniqued(std::move(own)));
    }
    if (auto listed = copy->getRetainedNodes(); any_of(listed, existsOnce)) {
      SmallVector<Metadata *> own(listed.begin(), listed.end());
      erase_if(own, existsOnce);
      copy->replaceRetainedNodes(MDTuple::get(to->getContext(), own));
    }
    to->setSubprogram(copy);
  }
  return copier;
}
void bridge_copier_free(Copier *copier) { delete copier; }

Instruction *bridge_copy_instruction(Copier *copier, Instruction *original, BasicBlock *block) {
  Instruction *copy = original->clone();
  copy->insertInto(block, block->end());
  copy->setName(original->getName());
  if (!copier->sameFunction)
    copier->remap(*copy);
  return copy;
}

DbgRecord *bridge_copy_record(Copier *copier, DbgRecord *original, BasicBlock *block) {
  DbgRecord *copy = original->clone();
  block->insertDbgRecordBefore(copy, block->end());
  if (!copier->sameFunction)
    copier->remap(*copy, block->getModule());
  return copy;
}

Metadata *bridge_copy_location(Copier *copier, Instruction *original) {
  DILocation *location = original->getDebugLoc();
  return location && !copier->sameFunction ? copier->copyOf(location) : location;
}
}
