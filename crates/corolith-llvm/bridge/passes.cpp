// LLVM's pass manager: running foreign passes in it, and its services for them.

#include "text.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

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

enum class Hook : unsigned { ByName, ModuleStart, AfterInlining, ModuleEnd, BeforeThinLink, Peephole };

struct ForeignPass {
  Text name;
  Hook hook;
  bool optimizes; // Whether it runs as at -O2 when it is asked for by name.
  // The hook decides which is called. Each returns whether it changed anything.
  bool (*onModule)(const ForeignPass *, Host *, Module *);
  bool (*onFunction)(const ForeignPass *, Host *, Function *);
};

namespace {

// Who runs the pipeline on this thread. Only `bridge_optimize` can outlive a pass that gives up.
enum class Runner { Compiler, Bridge, Abandoned };
thread_local Runner runner = Runner::Compiler;

// A pass over the call graph is not given the analyses of the module, so it finds them here. A pass over
// the module has always run before it.
struct ModuleAnalyses {
  ModuleAnalysisManager *manager = nullptr;
  bool hasDroppedGlobals = false;
};
thread_local ModuleAnalyses moduleAnalyses;

struct CorolithModulePass : PassInfoMixin<CorolithModulePass> {
  const ForeignPass *pass;
  std::shared_ptr<Pipelines> pipelines;
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    if (runner == Runner::Abandoned)
      return PreservedAnalyses::all();
    Host host{module, *pipelines, analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager(), {}};
    moduleAnalyses.manager = &analyses;
    bool changed = pass->onModule(pass, &host, &module);
    if (std::exchange(moduleAnalyses.hasDroppedGlobals, false) && runner != Runner::Abandoned) {
      analyses.invalidate(module, PreservedAnalyses::none());
      analyses.getResult<GlobalsAA>(module);
    }
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct CorolithFunctionPass : PassInfoMixin<CorolithFunctionPass> {
  const ForeignPass *pass;
  std::shared_ptr<Pipelines> pipelines;
  static bool isRequired() { return true; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    Host host{*function.getParent(), *pipelines, analyses, {}};
    bool changed = runner != Runner::Abandoned && pass->onFunction(pass, &host, &function);
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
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
  case Hook::ByName:
    return builder.registerPipelineParsingCallback(
        [&pass, inModule](StringRef name, ModulePassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
          if (name == StringRef(pass.name))
            inModule(manager, pass.optimizes ? OptimizationLevel::O2 : OptimizationLevel::O0);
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
  case Hook::Peephole:
    return builder.registerPeepholeEPCallback([&](FunctionPassManager &manager, OptimizationLevel level) {
      add<CorolithFunctionPass>(manager, pass, builder, level);
    });
  case Hook::ModuleEnd:
    return builder.registerOptimizerEarlyEPCallback(
        [inModule](ModulePassManager &manager, OptimizationLevel level, ThinOrFullLTOPhase) {
          inModule(manager, level);
        });
  }
}

void invalidate(Host *host, Function *function) { host->analyses.invalidate(*function, PreservedAnalyses::none()); }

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
void bridge_adopt(Host *host, Function *function) { host->created.push_back(function); }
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

void bridge_forget_variables(Host *host) {
  if (!moduleAnalyses.manager->getCachedResult<GlobalsAA>(host->module))
    return;
  PreservedAnalyses kept = PreservedAnalyses::all();
  kept.abandon<GlobalsAA>();
  moduleAnalyses.manager->invalidate(host->module, kept);
  moduleAnalyses.hasDroppedGlobals = true;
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

bool bridge_is_library_function(Host *host, Function *caller, Function *callee) {
  LibFunc known;
  return host->analyses.getResult<TargetLibraryAnalysis>(*caller).getLibFunc(*callee, known);
}

bool bridge_supports_tail_call(Host *host, Function *like, CallBase *call) {
  return host->analyses.getResult<TargetIRAnalysis>(*like).supportsTailCallFor(call);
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

void bridge_initialize_targets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmParsers();
}
}
