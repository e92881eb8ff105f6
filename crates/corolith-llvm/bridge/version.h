// All that differs in the C++ API of the supported LLVMs. No other file of the bridge asks for the version.

#pragma once

#include "llvm-c/Core.h"
#include "llvm/ADT/Any.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/Passes/OptimizationLevel.h"
#include "llvm/TargetParser/Triple.h"

#include <memory>
#include <optional>

// `any_cast` compares the addresses of these. LLVM 19's headers would give the bridge its own, and no cast would match.
#if LLVM_VERSION_MAJOR < 20
namespace llvm {
class Loop;
extern template struct Any::TypeId<const Function *>;
extern template struct Any::TypeId<const Loop *>;
} // namespace llvm
#endif

namespace version {
using namespace llvm;

// It is text up to LLVM 20.
inline Triple tripleOf(const Module &module) { return Triple(module.getTargetTriple()); }

// Rust's enums are those of LLVM 22, and must not be given a number that they lack.

// The MMX registers of LLVM 19 and the bytes of LLVM 23 are opaque, as a double is to the stages.
inline LLVMTypeKind kindOf(Type *type) {
#if LLVM_VERSION_MAJOR < 20
  if (type->isX86_MMXTy())
    return LLVMDoubleTypeKind;
#elif LLVM_VERSION_MAJOR >= 23
  if (type->isByteTy())
    return LLVMDoubleTypeKind;
#endif
  return LLVMGetTypeKind(wrap(type));
}

inline LLVMOpcode opcodeOf(Instruction *instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(wrap(instruction));
#if LLVM_VERSION_MAJOR >= 23
  if (opcode == LLVMUncondBr || opcode == LLVMCondBr)
    return LLVMOpcode(2); // `LLVMBr`
  // By way of bytes a `bitcast` can make a number of an address. The stages must take it for an unknown instruction.
  if (opcode == LLVMBitCast &&
      (instruction->getType()->isByteOrByteVectorTy() || instruction->getOperand(0)->getType()->isByteOrByteVectorTy()))
    return LLVMUserOp1;
#endif
  return opcode;
}

// Whether this part of an intrinsic's signature is a type that its user chooses.
inline bool isOverload(const Intrinsic::IITDescriptor &part) {
#if LLVM_VERSION_MAJOR < 23
  bool isFree = part.Kind == part.Argument && part.getArgumentKind() != part.AK_MatchType;
#else
  bool isFree = part.Kind == part.Overloaded;
#endif
  return isFree || part.Kind == part.VecOfAnyPtrsToElt;
}

inline ConstantRange rangeOf(const Value *integer, bool isSigned, [[maybe_unused]] const DataLayout &layout) {
#if LLVM_VERSION_MAJOR < 23
  return computeConstantRange(integer, isSigned);
#else
  return computeConstantRange(integer, isSigned, SimplifyQuery(layout));
#endif
}

inline std::optional<uint64_t> entryCountOf(const Function &function) {
#if LLVM_VERSION_MAJOR < 23
  auto known = function.getEntryCount();
  return known ? std::optional(known->getCount()) : std::nullopt;
#else
  return function.getEntryCount();
#endif
}

inline unsigned speedOf(OptimizationLevel level) {
#if LLVM_VERSION_MAJOR < 23
  return level.getSpeedupLevel();
#else
  return static_cast<unsigned>(level);
#endif
}

// ThinLTO knows a global by a number, which follows from its name and linkage. LLVM 23 keeps it once it is computed.
inline void renumber([[maybe_unused]] GlobalValue &global) {
#if LLVM_VERSION_MAJOR >= 23
  if (global.getGUIDIfAssigned())
    global.reassignGUID();
#endif
}

inline bool isLibraryFunction(const TargetLibraryInfo &library, const Function &function) {
#if LLVM_VERSION_MAJOR < 20
  // Later versions list these too.
  if (is_contained({"abort", "exit", "_Exit", "_ZSt9terminatev", "__cxa_throw"}, function.getName()))
    return true;
#endif
  LibFunc known;
  return library.getLibFunc(function, known);
}

struct Captures {
  bool byResult;
  bool otherwise;
};

inline Captures capturesOf(const CallBase &call, unsigned argument) {
#if LLVM_VERSION_MAJOR < 21
  bool captures = !call.doesNotCapture(argument) && !call.isByValArgument(argument);
  return {captures, captures};
#else
  CaptureInfo captures = call.getCaptureInfo(argument);
  return {capturesAnything(captures.getRetComponents()), capturesAnything(captures.getOtherComponents())};
#endif
}

// Up to LLVM 20 a label has no column, and no place for the number.
inline DILabel *suspendLabel(DISubprogram *scope, StringRef name, DILocation *at, unsigned line,
                             [[maybe_unused]] unsigned number) {
#if LLVM_VERSION_MAJOR < 21
  return DILabel::get(scope->getContext(), scope, name, at->getFile(), line);
#else
  return DILabel::get(scope->getContext(), scope, name, at->getFile(), line, at->getColumn(), true, number);
#endif
}

// Ends the process with status 1, and asks for no bug report.
[[noreturn]] inline void failCompilation(StringRef message) {
#if LLVM_VERSION_MAJOR < 21
  report_fatal_error(message, false);
#else
  reportFatalUsageError(message);
#endif
}

// Calls `add(manager, level)` where simplification begins in one step of ThinLTO. The builder is a `PassBuilder`,
// whose header is too slow to include here.
template <class Builder, class Add> void inThinStep(Builder &builder, ThinOrFullLTOPhase wanted, Add add) {
#if LLVM_VERSION_MAJOR < 20
  // A callback is told no phase. A link is the one pipeline that has no start. A compile step cannot be told from
  // a plain compile, and need not be: nothing can be deferred.
  if (wanted != ThinOrFullLTOPhase::ThinLTOPostLink)
    return;
  auto hasStarted = std::make_shared<bool>();
  builder.registerPipelineStartEPCallback([hasStarted](auto &, auto) { *hasStarted = true; });
  builder.registerPipelineEarlySimplificationEPCallback([add, hasStarted](auto &manager, auto level) {
    if (!std::exchange(*hasStarted, false))
      add(manager, level);
  });
#else
  builder.registerPipelineEarlySimplificationEPCallback([add, wanted](auto &manager, auto level, auto phase) {
    if (phase == wanted)
      add(manager, level);
  });
#endif
}

} // namespace version
