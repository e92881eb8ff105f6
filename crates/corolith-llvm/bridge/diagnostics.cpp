// Remarks, errors, and the handler that receives them.

#include "text.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;

enum class RemarkKind : unsigned { Passed, Missed, Analysis };

namespace {
template <class Remark> void emit(Function *function, Remark remark, const Text *parts, size_t count) {
  for (size_t index = 0; index < count; index += 2)
    remark << ore::NV(StringRef(parts[index]), StringRef(parts[index + 1]));
  OptimizationRemarkEmitter(function).emit(remark);
}
} // namespace

extern "C" {

// `parts` alternates keys and values; the message is the values joined. `pass` must be static.
void bridge_remark(const char *pass, Text name, RemarkKind kind, Function *function, Instruction *place,
                   DILocation *shown, const Text *parts, size_t count) {
  DiagnosticLocation location = shown ? DiagnosticLocation(DebugLoc(shown)) : function->getSubprogram();
  BasicBlock *block = place ? place->getParent() : &function->getEntryBlock();
  if (kind == RemarkKind::Analysis)
    emit(function, OptimizationRemarkAnalysis(pass, name, location, block), parts, count);
  else if (kind == RemarkKind::Missed)
    emit(function, OptimizationRemarkMissed(pass, name, location, block), parts, count);
  else
    emit(function, OptimizationRemark(pass, name, location, block), parts, count);
}

bool bridge_wants_remarks(const char *pass, RemarkKind kind, Function *function) {
  LLVMContext &context = function->getContext();
  const DiagnosticHandler *handler = context.getDiagHandlerPtr();
  if (context.getLLVMRemarkStreamer())
    return true;
  if (kind == RemarkKind::Analysis)
    return handler->isAnalysisRemarkEnabled(pass);
  return kind == RemarkKind::Missed ? handler->isMissedOptRemarkEnabled(pass) : handler->isPassedOptRemarkEnabled(pass);
}

void bridge_error(Function *function, Instruction *place, Text message) {
  DiagnosticLocation location = function->getSubprogram();
  if (place && place->getDebugLoc())
    location = place->getDebugLoc();
  function->getContext().diagnose(DiagnosticInfoUnsupported(*function, StringRef(message), location));
}

// The C API reaches only a handler's callback, and would lose a handler that is a C++ class.
DiagnosticHandler *bridge_take_diagnostic_handler(LLVMContext *context) {
  std::unique_ptr<DiagnosticHandler> taken = context->getDiagnosticHandler();
  context->setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  return taken.release();
}
void bridge_restore_diagnostic_handler(LLVMContext *context, DiagnosticHandler *taken) {
  context->setDiagnosticHandler(std::unique_ptr<DiagnosticHandler>(taken));
}
}
