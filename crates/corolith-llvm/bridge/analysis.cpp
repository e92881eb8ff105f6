// Questions about IR that LLVM's C API cannot ask.

#include "version.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {
// Bit 0 for reading, bit 1 for writing.
unsigned bits(ModRefInfo effect) { return isRefSet(effect) | isModSet(effect) << 1; }
} // namespace

struct IntegerRanges {
  Function &function;
  TargetLibraryInfoImpl known{version::tripleOf(*function.getParent())};
  TargetLibraryInfo library{known};
  AssumptionCache assumptions{function};
  DominatorTree dominators{function};
  LoopInfo loops{dominators};
  ScalarEvolution evolution{function, library, assumptions, dominators, loops};
};

extern "C" {

unsigned bridge_operand_number(Use *use) { return use->getOperandNo(); }

Value *bridge_strip_offsets(Module *module, Value *pointer, int64_t *offset) {
  const DataLayout &layout = module->getDataLayout();
  APInt total(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  while (auto *step = dyn_cast<GEPOperator>(pointer)) {
    APInt part(total.getBitWidth(), 0);
    if (step->getPointerOperand() == pointer || !step->accumulateConstantOffset(layout, part))
      break;
    total += part;
    pointer = step->getPointerOperand();
  }
  *offset = total.getSExtValue();
  return pointer;
}

bool bridge_fixed_size(Module *module, Type *type, uint64_t *stored, uint64_t *allocated) {
  if (!type->isSized() || type->isScalableTy())
    return false;
  *stored = module->getDataLayout().getTypeStoreSize(type);
  *allocated = module->getDataLayout().getTypeAllocSize(type);
  return true;
}

// The C API has these only from LLVM 20.
Function *bridge_named_function(Module *module, const char *name, size_t length) {
  return module->getFunction({name, length});
}
GlobalVariable *bridge_named_variable(Module *module, const char *name, size_t length) {
  return module->getNamedGlobal({name, length});
}

unsigned bridge_alloca_address_space(Module *module) { return module->getDataLayout().getAllocaAddrSpace(); }
unsigned bridge_program_address_space(Module *module) { return module->getDataLayout().getProgramAddressSpace(); }
bool bridge_is_static_alloca(AllocaInst *alloca) { return alloca->isStaticAlloca(); }
bool bridge_is_argument_block(Value *value) {
  auto *alloca = dyn_cast<AllocaInst>(value);
  return alloca && alloca->isUsedWithInAlloca();
}
bool bridge_is_intrinsic(Function *function) { return function->isIntrinsic(); }
bool bridge_is_named_intrinsic(Function *function, const char *name, size_t length) {
  Intrinsic::ID id = function->getIntrinsicID();
  return id != Intrinsic::not_intrinsic && Intrinsic::getBaseName(id) == StringRef(name, length);
}

// How many types the intrinsic is overloaded on.
unsigned bridge_overload_count(Intrinsic::ID id) {
  SmallVector<Intrinsic::IITDescriptor> parts;
  Intrinsic::getIntrinsicInfoTableEntries(id, parts);
  return count_if(parts, version::isOverload);
}

bool bridge_is_flag_attribute(Attribute::AttrKind kind) { return Attribute::isEnumAttrKind(kind); }
bool bridge_is_number_attribute(Attribute::AttrKind kind) { return Attribute::isIntAttrKind(kind); }
bool bridge_is_type_attribute(Attribute::AttrKind kind) { return Attribute::isTypeAttrKind(kind); }

LLVMOpcode bridge_opcode(Instruction *instruction) { return version::opcodeOf(instruction); }
LLVMTypeKind bridge_type_kind(Type *type) { return version::kindOf(type); }
bool bridge_is_array_element(Type *type) { return ArrayType::isValidElementType(type); }
bool bridge_is_vector_element(Type *type) { return VectorType::isValidElementType(type); }
bool bridge_is_parameter_type(Type *type) { return FunctionType::isValidArgumentType(type); }
bool bridge_is_result_type(Type *type) { return FunctionType::isValidReturnType(type); }

bool bridge_is_swift_error(Value *value) { return value->isSwiftError(); }
bool bridge_is_speculatable(Instruction *instruction) { return isSafeToSpeculativelyExecute(instruction); }
bool bridge_may_throw(Instruction *instruction) { return instruction->mayThrow(); }
bool bridge_will_return(Instruction *instruction) { return instruction->willReturn(); }
bool bridge_is_ordered(Instruction *instruction) { return instruction->isAtomic() || instruction->isVolatile(); }
bool bridge_is_same_operation(Instruction *first, Instruction *second) {
  auto *pad = dyn_cast<LandingPadInst>(first);
  return first->isSameOperationAs(second) && (!pad || pad->isCleanup() == cast<LandingPadInst>(second)->isCleanup());
}

bool bridge_never_steps_back(GetElementPtrInst *step) { return step->isInBounds() && step->hasNoUnsignedWrap(); }
bool bridge_uses_funclets(Function *function) {
  return isScopedEHPersonality(classifyEHPersonality(function->getPersonalityFn()));
}
bool bridge_could_be_internal(Function *function) {
  const Comdat *group = function->getComdat();
  return function->hasLinkOnceODRLinkage() && !function->isInterposable() && !function->hasAddressTaken() &&
         (!group || group->getUsers().size() == 1);
}
bool bridge_is_internal_variable(Value *value) {
  auto *variable = dyn_cast<GlobalVariable>(value);
  return variable && variable->hasLocalLinkage() && !variable->isConstant();
}
bool bridge_is_exact(Function *function) { return function->hasExactDefinition() && !function->isInterposable(); }
bool bridge_is_interposable(Function *function) { return function->isInterposable(); }

bool bridge_sees_all_memory(CallBase *call) {
  MemoryEffects effects = call->getMemoryEffects();
  return bits(effects.getModRef(IRMemLocation::Other) | effects.getModRef(IRMemLocation::InaccessibleMem));
}

bool bridge_ignores_memory(CallBase *call) { return call->doesNotAccessMemory(); }

bool bridge_only_reads(CallBase *call) { return call->onlyReadsMemory(); }

bool bridge_only_writes(CallBase *call) { return call->onlyWritesMemory(); }

// Bits 0 and 1 as above, bit 2 if the result may carry the pointer, bit 3 if anything else may.
unsigned bridge_argument_effects(CallBase *call, unsigned index) {
  version::Captures captures = version::capturesOf(*call, index);
  unsigned access = bits(call->getMemoryEffects().getModRef(IRMemLocation::ArgMem));
  if (call->onlyReadsMemory(index))
    access &= 1;
  if (call->onlyWritesMemory(index))
    access &= 2;
  if (isIntrinsicReturningPointerAliasingArgumentWithoutCapturing(call, false))
    return access | 4;
  return access | captures.byResult << 2 | captures.otherwise << 3;
}

Constant *bridge_fold(Instruction *instruction, Constant **operands, size_t count) {
  return ConstantFoldInstOperands(instruction, {operands, count}, instruction->getDataLayout());
}

BasicBlock *bridge_switch_target(SwitchInst *instruction, ConstantInt *value) {
  return instruction->findCaseValue(value)->getCaseSuccessor();
}

// The caller frees these two results. The first is null for a name that is not mangled.
char *bridge_base_name(Function *function) {
  std::string name = function->getName().str();
  ItaniumPartialDemangler demangler;
  return demangler.partialDemangle(name.c_str()) ? nullptr : demangler.getFunctionBaseName(nullptr, nullptr);
}

char *bridge_demangle(const char *symbol, size_t length) { return strdup(demangle({symbol, length}).c_str()); }

IntegerRanges *bridge_ranges(Function *function) { return new IntegerRanges{*function}; }
void bridge_ranges_free(IntegerRanges *ranges) { delete ranges; }

unsigned bridge_significant_bits(IntegerRanges *ranges, Value *integer, bool isSigned) {
  const SCEV *expression = ranges->evolution.getSCEV(integer);
  ConstantRange range =
      isSigned ? ranges->evolution.getSignedRange(expression) : ranges->evolution.getUnsignedRange(expression);
  // Before LLVM 22, scalar evolution puts no bound on a remainder.
  range = range.intersectWith(version::rangeOf(integer, isSigned, ranges->function.getDataLayout()),
                              isSigned ? ConstantRange::Signed : ConstantRange::Unsigned);
  return isSigned ? range.getMinSignedBits() : range.getActiveBits();
}

bool bridge_has_prefix_data(Module *module) {
  Triple target = version::tripleOf(*module);
  return target.isX86() || target.isAArch64() || target.isRISCV();
}

bool bridge_is_for_windows(Module *module) { return version::tripleOf(*module).isOSWindows(); }
bool bridge_is_for_x86_64(Module *module) { return version::tripleOf(*module).getArch() == Triple::x86_64; }

DominatorTree *bridge_dominators(Function *function) { return new DominatorTree(*function); }
void bridge_dominators_free(DominatorTree *tree) { delete tree; }
bool bridge_dominates(DominatorTree *tree, Instruction *first, Instruction *second) {
  return tree->dominates(first, second);
}
bool bridge_dominates_use(DominatorTree *tree, Instruction *first, User *user, unsigned operand) {
  return tree->dominates(first, user->getOperandUse(operand));
}
}
