// All that differs in the C++ API of the supported LLVMs. No other file of the bridge asks for the version.

#pragma once

#include "llvm-c/Core.h"
#include "llvm/ADT/Any.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/TargetParser/Triple.h"

#include <memory>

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

// LLVM 19 has a type for MMX registers, whose number Rust's enum lacks. It is opaque, as a double is to the stages.
inline LLVMTypeKind kindOf(Type *type) {
#if LLVM_VERSION_MAJOR < 20
  if (type->isX86_MMXTy())
    return LLVMDoubleTypeKind;
#endif
  return LLVMGetTypeKind(wrap(type));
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
