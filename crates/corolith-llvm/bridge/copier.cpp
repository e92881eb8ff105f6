// Copying instructions between functions, with their debug information.

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

// Maps metadata only. Operands are left for the caller to set.
struct Copier {
  ValueToValueMapTy map;
  DISubprogram *source = nullptr;
  MetadataPredicate isShared = [this](const Metadata *node) {
    if (auto *scope = dyn_cast<DILocalScope>(node))
      return scope->getSubprogram() != source;
    if (auto *variable = dyn_cast<DILocalVariable>(node))
      return variable->getScope()->getSubprogram() != source;
    // An empty tuple is an access group.
    auto *tuple = dyn_cast<MDTuple>(node);
    return isa<DICompileUnit, DIType>(node) || (tuple && !tuple->getNumOperands());
  };
  ValueMapper mapper{map, RF_IgnoreMissingLocals, nullptr, nullptr, &isShared};
  bool sameFunction = false;
};

extern "C" {

Copier *bridge_copier(Function *from, Function *to) {
  auto *copier = new Copier;
  copier->sameFunction = from == to;
  copier->source = from->getSubprogram();
  if (copier->source && from != to) {
    auto *copy = cast<DISubprogram>(copier->mapper.mapMDNode(*copier->source));
    auto *name = MDString::get(to->getContext(), to->getName());
    copy->replaceLinkageName(name);
    // A member needs a declaration, and the original's would give a debugger the original's linkage name.
    if (DISubprogram *declaration = copy->getDeclaration()) {
      TempDISubprogram own = declaration->clone();
      own->replaceLinkageName(name);
      copy->replaceDeclaration(MDNode::replaceWithUniqued(std::move(own)));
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
    copier->mapper.remapInstruction(*copy);
  return copy;
}

DbgRecord *bridge_copy_record(Copier *copier, DbgRecord *original, BasicBlock *block) {
  DbgRecord *copy = original->clone();
  block->insertDbgRecordBefore(copy, block->end());
  if (!copier->sameFunction)
    copier->mapper.remapDbgRecord(block->getModule(), *copy);
  return copy;
}

Metadata *bridge_copy_location(Copier *copier, Instruction *original) {
  DILocation *location = original->getDebugLoc();
  return location && !copier->sameFunction ? copier->mapper.mapMDNode(*location) : location;
}
}
