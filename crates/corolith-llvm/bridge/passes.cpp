// LLVM's pass manager: running foreign passes in it, and its services for them.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

struct Text {
  const char *bytes;
  size_t length;
  operator StringRef() const { return {bytes, length}; }
};

// Pipelines that a pass runs on single functions, built when first needed.
struct Pipelines {
  PassBuilder &builder;
  OptimizationLevel level;
  StringMap<FunctionPassManager> built;
};

struct Host {
  Module &module;
  Pipelines &pipelines;
  FunctionAnalysisManager &analyses;
  SmallVector<Function *> created;
  bool revisit = false;
};

enum class RemarkKind : unsigned { Passed, Missed, Analysis };

enum class Hook : unsigned { None, ModuleStart, AfterInlining, ModuleEnd, BeforeThinLink };

struct ForeignPass {
  Text name;
  Hook hook;
  unsigned speed; // The level at which it runs when it is asked for by name.
  // One of these is set. Each returns whether it changed anything.
  bool (*onModule)(const ForeignPass *, Host *, Module *);
  bool (*onFunction)(const ForeignPass *, Host *, Function *);
};

// Takes the value of an option, and returns whether it was bad.
using Accept = bool (*)(const void *setting, cl::Option *, const char *value, size_t length);

namespace {

// Who runs the pipeline on this thread. Only `bridge_optimize` can outlive a pass that gives up.
enum class Runner { Compiler, Bridge, Abandoned };
thread_local Runner runner = Runner::Compiler;

struct ForeignParser : cl::parser<std::string> {
  using cl::parser<std::string>::parser;
  const void *setting;
  Accept accept;

  bool parse(cl::Option &option, StringRef, StringRef value, std::string &) {
    return accept(setting, &option, value.data(), value.size());
  }
};

struct CorolithModulePass : PassInfoMixin<CorolithModulePass> {
  const ForeignPass *pass;
  std::shared_ptr<Pipelines> pipelines;
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    if (runner == Runner::Abandoned)
      return PreservedAnalyses::all();
    Host host{module, *pipelines, analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager(), {}};
    return pass->onModule(pass, &host, &module) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct CorolithCallGraphPass : PassInfoMixin<CorolithCallGraphPass> {
  const ForeignPass *pass;
  std::shared_ptr<Pipelines> pipelines;
  static bool isRequired() { return true; }

  PreservedAnalyses run(LazyCallGraph::SCC &initial, CGSCCAnalysisManager &analyses, LazyCallGraph &graph,
                        CGSCCUpdateResult &updates) {
    auto &functions = analyses.getResult<FunctionAnalysisManagerCGSCCProxy>(initial, graph).getManager();
    LazyCallGraph::SCC *current = &initial;
    SmallPtrSet<LazyCallGraph::Node *, 4> visited;
    bool changed = false;
    // A change can split the component. The nodes that leave it are queued for a visit of their own.
    for (auto next = current->begin(); next != current->end() && runner != Runner::Abandoned;) {
      LazyCallGraph::Node &node = *next++;
      Host host{*node.getFunction().getParent(), *pipelines, functions, {}};
      if (!visited.insert(&node).second || !pass->onFunction(pass, &host, &node.getFunction()))
        continue;
      changed = true;
      functions.invalidate(node.getFunction(), PreservedAnalyses::none());
      if (!host.created.empty())
        graph.addSplitRefRecursiveFunctions(node.getFunction(), host.created);
      current = &updateCGAndAnalysisManagerForCGSCCPass(graph, *current, node, analyses, updates, functions);
      if (host.revisit)
        updates.CWorklist.insert(current);
      for (Function *created : reverse(host.created))
        updates.CWorklist.insert(graph.lookupSCC(graph.get(*created)));
      next = current->begin();
    }
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

template <class Adaptor, class Manager>
void add(Manager &manager, const ForeignPass &pass, PassBuilder &builder, OptimizationLevel level) {
  manager.addPass(Adaptor{{}, &pass, std::make_shared<Pipelines>(Pipelines{builder, level, {}})});
}

void hookIn(PassBuilder &builder, const ForeignPass &pass) {
  auto inModule = [&](ModulePassManager &manager, OptimizationLevel level) {
    add<CorolithModulePass>(manager, pass, builder, level);
  };
  auto inPhase = [&](ThinOrFullLTOPhase wanted) {
    builder.registerPipelineEarlySimplificationEPCallback(
        [inModule, wanted](ModulePassManager &manager, OptimizationLevel level, ThinOrFullLTOPhase phase) {
          if (phase == wanted)
            inModule(manager, level);
        });
  };
  switch (pass.hook) {
  case Hook::None:
    return builder.registerPipelineParsingCallback(
        [&pass, inModule](StringRef name, ModulePassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
          if (name == StringRef(pass.name))
            inModule(manager, pass.speed ? OptimizationLevel::O2 : OptimizationLevel::O0);
          return name == StringRef(pass.name);
        });
  case Hook::ModuleStart:
    builder.registerPipelineStartEPCallback(inModule);
    // A ThinLTO link has no start callback.
    return inPhase(ThinOrFullLTOPhase::ThinLTOPostLink);
  case Hook::BeforeThinLink:
    return inPhase(ThinOrFullLTOPhase::ThinLTOPreLink);
  case Hook::AfterInlining:
    return builder.registerCGSCCOptimizerLateEPCallback([&](CGSCCPassManager &manager, OptimizationLevel level) {
      add<CorolithCallGraphPass>(manager, pass, builder, level);
    });
  case Hook::ModuleEnd:
    return builder.registerOptimizerEarlyEPCallback(
        [inModule](ModulePassManager &manager, OptimizationLevel level, ThinOrFullLTOPhase) {
          inModule(manager, level);
        });
  }
}

void invalidate(Host *host, Function *function) { host->analyses.invalidate(*function, PreservedAnalyses::none()); }

template <class Remark> void emit(Function *function, Remark remark, const Text *parts, size_t count) {
  for (size_t index = 0; index < count; index += 2)
    remark << ore::NV(StringRef(parts[index]), StringRef(parts[index + 1]));
  OptimizationRemarkEmitter(function).emit(remark);
}

} // namespace

extern "C" {

void bridge_register(PassBuilder *builder, const ForeignPass *pass) { hookIn(*builder, *pass); }

// Runs LLVM's default pipeline at `level`, with `passes` hooked in.
void bridge_optimize(Module *module, TargetMachine *target, char level, const ForeignPass *const *passes, size_t count) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks instrumentation;
  instrumentation.registerShouldRunOptionalPassCallback([](StringRef, Any unit) {
    if (runner == Runner::Abandoned)
      return false;
    if (const auto **loop = any_cast<const Loop *>(&unit))
      return !(*loop)->getHeader()->getParent()->hasOptNone();
    const auto **function = any_cast<const Function *>(&unit);
    return !function || !(*function)->hasOptNone();
  });
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = level != '1' && level != 'z';
  PassBuilder builder(target, tuning, std::nullopt, &instrumentation);
  for (const ForeignPass *pass : ArrayRef(passes, count))
    hookIn(builder, *pass);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager manager;
  cantFail(builder.parsePassPipeline(manager, std::string("default<O") + level + ">"));
  SaveAndRestore running(runner, Runner::Bridge);
  manager.run(*module, modules);
}

unsigned bridge_speed_level(Host *host) { return host->pipelines.level.getSpeedupLevel(); }
void bridge_created(Host *host, Function *function) { host->created.push_back(function); }
void bridge_revisit(Host *host) { host->revisit = true; }

void bridge_erase_function(Host *host, Function *function) {
  host->analyses.clear(*function, function->getName());
  function->eraseFromParent();
}

// This cache survives any invalidation.
void bridge_forget_assumptions(Host *host, Function *function) {
  if (auto *cache = host->analyses.getCachedResult<AssumptionAnalysis>(*function))
    cache->clear();
}

// An empty `description` stands for LLVM's whole simplification pipeline.
void bridge_run_passes(Host *host, Function *function, Text description) {
  Pipelines &pipelines = host->pipelines;
  auto [entry, isNew] = pipelines.built.try_emplace(description);
  if (isNew && description.length)
    cantFail(pipelines.builder.parsePassPipeline(entry->second, description));
  else if (isNew)
    entry->second = pipelines.builder.buildFunctionSimplificationPipeline(pipelines.level, ThinOrFullLTOPhase::None);
  invalidate(host, function);
  bridge_forget_assumptions(host, function);
  entry->second.run(*function, host->analyses);
}

bool bridge_can_inline(Host *host, Function *caller, Function *callee) {
  auto &library = host->analyses.getResult<TargetLibraryAnalysis>(*caller);
  return host->analyses.getResult<TargetIRAnalysis>(*callee).areInlineCompatible(caller, callee) &&
         library.areInlineCompatible(host->analyses.getResult<TargetLibraryAnalysis>(*callee), true) &&
         (!caller->hasPersonalityFn() || !callee->hasPersonalityFn() ||
          caller->getPersonalityFn() == callee->getPersonalityFn()) &&
         (!caller->hasGC() || !callee->hasGC() || caller->getGC() == callee->getGC()) &&
         AttributeFuncs::areInlineCompatible(*caller, *callee) && isInlineViable(*callee).isSuccess();
}

bool bridge_inline(CallBase *call) {
  InlineFunctionInfo info;
  return InlineFunction(*call, info, true).isSuccess();
}

bool bridge_is_library_function(Host *host, Function *caller, Function *callee) {
  LibFunc known;
  return host->analyses.getResult<TargetLibraryAnalysis>(*caller).getLibFunc(*callee, known);
}

bool bridge_supports_tail_call(Host *host, Function *like, CallBase *call) {
  return host->analyses.getResult<TargetIRAnalysis>(*like).supportsTailCallFor(call);
}

// `parts` alternates keys and values; the message is the values joined. `pass` must be static.
void bridge_remark(const char *pass, Text name, RemarkKind kind, Function *function, Instruction *place,
                   const Text *parts, size_t count) {
  DiagnosticLocation location = place ? DiagnosticLocation(place->getDebugLoc()) : function->getSubprogram();
  BasicBlock *block = place ? place->getParent() : &function->getEntryBlock();
  if (kind == RemarkKind::Analysis)
    emit(function, OptimizationRemarkAnalysis(pass, name, location, block), parts, count);
  else if (kind == RemarkKind::Missed)
    emit(function, OptimizationRemarkMissed(pass, name, location, block), parts, count);
  else
    emit(function, OptimizationRemark(pass, name, location, block), parts, count);
}

bool bridge_wants_analysis(const char *pass, Function *function) {
  LLVMContext &context = function->getContext();
  return context.getLLVMRemarkStreamer() || context.getDiagHandlerPtr()->isAnalysisRemarkEnabled(pass);
}

void bridge_error(Function *function, Instruction *place, Text message) {
  DiagnosticLocation location = function->getSubprogram();
  if (place && place->getDebugLoc())
    location = place->getDebugLoc();
  function->getContext().diagnose(DiagnosticInfoUnsupported(*function, StringRef(message), location));
}

// A pipeline cannot be stopped, and its required passes must not see half-edited IR. So every body goes.
void bridge_give_up(Host *host, Text message) {
  if (runner == Runner::Compiler)
    reportFatalUsageError(StringRef(message));
  runner = Runner::Abandoned;
  LLVMContext &context = host->module.getContext();
  context.emitError(StringRef(message));
  // A half-made copy still uses the values of its original.
  for (Function &function : host->module) {
    invalidate(host, &function);
    for (BasicBlock &block : function)
      block.dropAllReferences();
  }
  for (Function &function : host->module) {
    if (function.empty())
      continue;
    function.dropAllReferences();
    function.setSplittedCoroutine();
    new UnreachableInst(context, BasicBlock::Create(context, "", &function));
  }
}

// The option is never freed, and its texts must be static.
void bridge_option(Text name, Text help, bool isFlag, const void *setting, Accept accept) {
  auto *option = new cl::opt<std::string, false, ForeignParser>(StringRef(name), cl::desc(help),
                                                                isFlag ? cl::ValueOptional : cl::ValueRequired);
  option->getParser().setting = setting;
  option->getParser().accept = accept;
}
void bridge_option_error(cl::Option *option, Text message) { option->error(StringRef(message)); }

// The C API reaches only a handler's callback, and would lose a handler that is a C++ class.
DiagnosticHandler *bridge_take_diagnostic_handler(LLVMContext *context) {
  std::unique_ptr<DiagnosticHandler> taken = context->getDiagnosticHandler();
  context->setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  return taken.release();
}
void bridge_restore_diagnostic_handler(LLVMContext *context, DiagnosticHandler *taken) {
  context->setDiagnosticHandler(std::unique_ptr<DiagnosticHandler>(taken));
}

void bridge_initialize_targets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();
}

// While upgrading debug information, the parsers end the process if the module does not verify.
// Returns the setting that was in force.
bool bridge_set_upgrade_on_parse(bool upgrade) {
  auto *disable = static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info"));
  return !disable || !std::exchange(disable->getValue(), !upgrade);
}
void bridge_upgrade_debug_info(Module *module) { UpgradeDebugInfo(*module); }
}
