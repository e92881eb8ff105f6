// Changes to IR that LLVM's C API cannot make.

#include "version.h"

#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace {
CallBase *supersede(CallBase *old, CallBase *replacement) {
  if (replacement != old) {
    replacement->copyMetadata(*old);
    replacement->takeName(old);
    old->replaceAllUsesWith(replacement);
    old->eraseFromParent();
  }
  return replacement;
}
} // namespace

extern "C" {

BasicBlock *bridge_split_before(Instruction *first) {
  return first->getParent()->splitBasicBlock(first->getIterator());
}

BasicBlock *bridge_split_edge(Instruction *terminator, unsigned successor) {
  return SplitKnownCriticalEdge(terminator, successor);
}

void bridge_fold_single_phis(BasicBlock *block) { FoldSingleEntryPHINodes(block); }
void bridge_remove_predecessor(BasicBlock *block, BasicBlock *predecessor) {
  block->removePredecessor(predecessor, true);
}
void bridge_remove_unreachable(Function *function) { EliminateUnreachableBlocks(*function); }
CallInst *bridge_invoke_to_call(InvokeInst *invoke) { return changeToCall(invoke); }
Instruction *bridge_copy_before(Instruction *original, Instruction *place) {
  Instruction *copy = original->clone();
  copy->insertBefore(place->getIterator());
  return copy;
}

void bridge_move_before(Instruction *moved, Instruction *place) {
  moved->moveBefore(*place->getParent(), place->getIterator());
}

void bridge_delete_blocks(BasicBlock **blocks, size_t count) {
  for (BasicBlock *block : ArrayRef(blocks, count))
    block->dropAllReferences();
  for (BasicBlock *block : ArrayRef(blocks, count))
    for (Instruction &instruction : *block)
      instruction.replaceAllUsesWith(instruction.getType()->isTokenTy()
                                         ? ConstantTokenNone::get(block->getContext())
                                         : static_cast<Value *>(PoisonValue::get(instruction.getType())));
  for (BasicBlock *block : ArrayRef(blocks, count))
    block->eraseFromParent();
}

Constant *bridge_existing_block_address(BasicBlock *block) { return BlockAddress::lookup(block); }
void bridge_destroy_constant(Constant *constant) { constant->destroyConstant(); }

void bridge_make_plain(Instruction *access) {
  if (auto *update = dyn_cast<AtomicRMWInst>(access))
    lowerAtomicRMWInst(update);
  else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(access))
    lowerAtomicCmpXchgInst(exchange);
  else if (auto *load = dyn_cast<LoadInst>(access))
    load->setAtomic(AtomicOrdering::NotAtomic);
  else
    cast<StoreInst>(access)->setAtomic(AtomicOrdering::NotAtomic);
}

void bridge_take_body(Function *function, Function *copy) {
  for (BasicBlock &block : *function)
    block.dropAllReferences();
  function->erase(function->begin(), function->end());
  function->splice(function->end(), copy);
  for (auto [own, other] : zip(function->args(), copy->args()))
    other.replaceAllUsesWith(&own);
  function->setSubprogram(copy->getSubprogram());
  copy->setSubprogram(nullptr);
  if (copy->hasPersonalityFn())
    function->setPersonalityFn(copy->getPersonalityFn());
  AttributeFuncs::mergeAttributesForInlining(*function, *copy);
}

AllocaInst *bridge_demote(Instruction *instruction) { return DemoteRegToStack(*instruction); }
bool bridge_is_promotable(AllocaInst *alloca) { return isAllocaPromotable(alloca); }
void bridge_promote(AllocaInst **allocas, size_t count) {
  DominatorTree tree(*allocas[0]->getFunction());
  PromoteMemToReg({allocas, count}, tree);
}

SSAUpdater *bridge_ssa(Type *type) {
  auto *updater = new SSAUpdater;
  updater->Initialize(type, "");
  return updater;
}
void bridge_ssa_free(SSAUpdater *updater) { delete updater; }
void bridge_ssa_define(SSAUpdater *updater, BasicBlock *block, Value *value) {
  updater->AddAvailableValue(block, value);
}
Value *bridge_ssa_on_entry(SSAUpdater *updater, BasicBlock *block) {
  return updater->GetValueInMiddleOfBlock(block);
}
void bridge_ssa_mend_records(SSAUpdater *updater, Instruction *original) { updater->UpdateDebugValues(original); }

CallBase *bridge_add_bundle(CallBase *call, const char *tag, size_t length) {
  uint32_t id = call->getContext().getOrInsertBundleTag({tag, length})->getValue();
  OperandBundleDef bundle(std::string(tag, length), ArrayRef<Value *>());
  return supersede(call, CallBase::addOperandBundle(call, id, bundle, call->getIterator()));
}
CallBase *bridge_remove_bundle(CallBase *call, const char *tag, size_t length) {
  if (auto bundle = call->getOperandBundle(StringRef(tag, length)))
    return supersede(call, CallBase::removeOperandBundle(call, bundle->getTagID(), call->getIterator()));
  return call;
}

void bridge_bind_calls_to_funclets(Function *function) {
  for (auto &[block, funclets] : colorEHFunclets(*function)) {
    Value *pad = funclets.size() == 1 ? dyn_cast<FuncletPadInst>(funclets.front()->getFirstNonPHIIt()) : nullptr;
    if (!pad)
      continue;
    for (Instruction &instruction : make_early_inc_range(*block)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      if (call && !call->isInlineAsm() && !call->getIntrinsicID())
        supersede(call, CallBase::addOperandBundle(call, LLVMContext::OB_funclet, OperandBundleDef("funclet", pad),
                                                   call->getIterator()));
    }
  }
}

// A call or invoke like `old`, with its bundles but not its attributes, placed before it.
CallBase *bridge_call_like(CallBase *old, FunctionType *type, Value *callee, Value **arguments, size_t count) {
  SmallVector<OperandBundleDef> bundles;
  old->getOperandBundlesAsDefs(bundles);
  CallBase *call;
  if (auto *invoke = dyn_cast<InvokeInst>(old))
    call = InvokeInst::Create(type, callee, invoke->getNormalDest(), invoke->getUnwindDest(), {arguments, count},
                              bundles, "", old->getIterator());
  else
    call = CallInst::Create(type, callee, {arguments, count}, bundles, "", old->getIterator());
  call->setDebugLoc(old->getDebugLoc());
  return call;
}

void bridge_set_branch_weights(Instruction *terminator, const uint32_t *weights, size_t count) {
  setBranchWeights(*terminator, ArrayRef(weights, count), false);
}

void bridge_stand_in_for(Instruction *kept, Instruction *other) {
  kept->andIRFlags(other);
  combineMetadataForCSE(kept, other, true);
  kept->applyMergedLocation(kept->getDebugLoc(), other->getDebugLoc());
  kept->dropDbgRecords();
}

void bridge_forget_aliasing(Instruction *instruction) {
  instruction->setAAMetadata(AAMDNodes());
  instruction->setMetadata(LLVMContext::MD_invariant_group, nullptr);
  instruction->setMetadata(LLVMContext::MD_invariant_load, nullptr);
}

void bridge_copy_function_properties(Function *to, Function *from) {
  to->setAttributes(AttributeList().addFnAttributes(
      to->getContext(), AttrBuilder(to->getContext(), from->getAttributes().getFnAttrs())));
  to->setSection(from->getSection());
  to->setAlignment(from->getAlign());
  if (from->hasPersonalityFn())
    to->setPersonalityFn(from->getPersonalityFn());
  if (from->hasGC())
    to->setGC(from->getGC());
}

void bridge_copy_interface(Function *to, Function *from) {
  LLVMContext &context = to->getContext();
  AttributeList interface = from->getAttributes().removeFnAttributes(context);
  to->setAttributes(interface.addFnAttributes(context, AttrBuilder(context, to->getAttributes().getFnAttrs())));
  to->setCallingConv(from->getCallingConv());
}

void bridge_set_initial_field(GlobalVariable *variable, unsigned index, Constant *value) {
  variable->setInitializer(ConstantFoldInsertValueInstruction(variable->getInitializer(), value, index));
}

void bridge_make_link_once(Function *function) {
  function->setLinkage(GlobalValue::LinkOnceODRLinkage);
  if (version::tripleOf(*function->getParent()).supportsCOMDAT())
    function->setComdat(function->getParent()->getOrInsertComdat(function->getName()));
}

void bridge_set_swift_error(AllocaInst *alloca) { alloca->setSwiftError(true); }

void bridge_erase_named_metadata(NamedMDNode *node) { node->eraseFromParent(); }
void bridge_set_allocated_type(AllocaInst *alloca, Type *type) { alloca->setAllocatedType(type); }
void bridge_set_dso_local(GlobalValue *global) { global->setDSOLocal(true); }
void bridge_renumber(GlobalValue *global) { version::renumber(*global); }

bool bridge_inline(CallBase *call) {
  InlineFunctionInfo info;
  // Without the caller's frequencies, LLVM would take every call in the copy for one that never runs.
  info.UpdateProfile = false;
  return InlineFunction(*call, info, true).isSuccess();
}

Function *bridge_clone_function(Function *function) {
  ValueToValueMapTy map;
  return CloneFunction(function, map);
}

Function *bridge_clone_as(Function *function, FunctionType *type) {
  Function *clone = Function::Create(type, GlobalValue::InternalLinkage, function->getAddressSpace(),
                                     function->getName(), function->getParent());
  ValueToValueMapTy map;
  for (auto [from, to] : zip(function->args(), clone->args()))
    map[&from] = &to;
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(clone, function, map, CloneFunctionChangeType::LocalChangesOnly, returns);
  return clone;
}
}
