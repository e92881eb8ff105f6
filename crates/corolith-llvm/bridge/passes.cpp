// LLVM's pass manager: running foreign passes in it, and its services for them.

#include "text.h"
#include "version.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

enum class Hook : unsigned { ByName, ModuleStart, AfterInlining, ModuleEnd, BeforeThinLink, Peephole };

struct Host;

struct ForeignPass {
  Text name;
  Hook hook;
  bool optimizes; // Whether it runs as at -O2 when it is asked for by name.
  // The function is null for a pass over the module. It returns whether it changed anything.
  bool (*enter)(const ForeignPass *, Host *, Module *, Function *);
  void *work;
};

struct ForeignPasses {
  ForeignPass *first;
  size_t count;
  void (*release)(ForeignPass *, size_t);
};

// Who runs the pipeline. Only `bridge_optimize` can outlive a pass that gives up.
enum class Runner { Compiler, Bridge, Abandoned };

// The passes that were registered together, and what they share.
struct Registration {
  ForeignPasses passes;
  Runner runner;
  // A pass over the call graph is not given the analyses of the module, so it finds them here. A pass over
  // the module has always run before it.
  ModuleAnalysisManager *moduleAnalyses = nullptr;
  bool hasDroppedGlobals = false;

  Registration(ForeignPasses passes, Runner runner) : passes(passes), runner(runner) {}
  Registration(const Registration &) = delete;
  ~Registration() { passes.release(passes.first, passes.count); }
  bool isAbandoned() const { return runner == Runner::Abandoned; }
};

// Pipelines that a pass runs on single functions, built when first needed.
struct Pipelines {
  std::shared_ptr<Registration> shared;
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

namespace {

struct CorolithModulePass : PassInfoMixin<CorolithModulePass> {
  const ForeignPass *pass;
  std::shared_ptr<Pipelines> pipelines;
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    Registration &shared = *pipelines->shared;
    if (shared.isAbandoned())
      return PreservedAnalyses::all();
    Host host{module, *pipelines, analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager(), {}};
    shared.moduleAnalyses = &analyses;
    bool changed = pass->enter(pass, &host, &module, nullptr);
    if (std::exchange(shared.hasDroppedGlobals, false) && !shared.isAbandoned()) {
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
    bool changed = !pipelines->shared->isAbandoned() && pass->enter(pass, &host, &host.module, &function);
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
    for (auto next = current->begin(); next != current->end() && !pipelines->shared->isAbandoned();) {
      LazyCallGraph::Node &node = *next++;
      Host host{*node.getFunction().getParent(), *pipelines, functions, {}};
      if (!visited.insert(&node).second || !pass->enter(pass, &host, &host.module, &node.getFunction()))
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

void hookIn(PassBuilder &builder, const ForeignPass &pass, std::shared_ptr<Registration> shared) {
  auto pipelines = [&builder, shared](OptimizationLevel level) {
    return std::make_shared<Pipelines>(Pipelines{shared, builder, level, {}});
  };
  auto inModule = [&pass, pipelines](ModulePassManager &manager, OptimizationLevel level) {
    manager.addPass(CorolithModulePass{{}, &pass, pipelines(level)});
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
    return version::inThinStep(builder, ThinOrFullLTOPhase::ThinLTOPostLink, inModule);
  case Hook::BeforeThinLink:
    return version::inThinStep(builder, ThinOrFullLTOPhase::ThinLTOPreLink, inModule);
  case Hook::AfterInlining:
    return builder.registerCGSCCOptimizerLateEPCallback(
        [&pass, pipelines](CGSCCPassManager &manager, OptimizationLevel level) {
          manager.addPass(CorolithCallGraphPass{{}, &pass, pipelines(level)});
        });
  case Hook::Peephole:
    return builder.registerPeepholeEPCallback([&pass, pipelines](FunctionPassManager &manager, OptimizationLevel level) {
      manager.addPass(CorolithFunctionPass{{}, &pass, pipelines(level)});
    });
  case Hook::ModuleEnd:
    return builder.registerOptimizerEarlyEPCallback(
        [inModule](ModulePassManager &manager, OptimizationLevel level, auto...) { inModule(manager, level); });
  }
}

void hookIn(PassBuilder &builder, std::shared_ptr<Registration> shared) {
  for (const ForeignPass &pass : ArrayRef(shared->passes.first, shared->passes.count))
    hookIn(builder, pass, shared);
}

} // namespace

extern "C" {

void bridge_register(PassBuilder *builder, const ForeignPasses *passes) {
  hookIn(*builder, std::make_shared<Registration>(*passes, Runner::Compiler));
}

bool bridge_knows_pass(PassBuilder *builder, Text name) {
  ModulePassManager unused;
  return !errorToBool(builder->parsePassPipeline(unused, name));
}

void bridge_invalidate(Host *host, Function *function) {
  host->analyses.invalidate(*function, PreservedAnalyses::none());
}

bool bridge_cached_dominates(Host *host, Instruction *first, Instruction *second) {
  return host->analyses.getResult<DominatorTreeAnalysis>(*first->getFunction()).dominates(first, second);
}

bool bridge_is_in_cycle(Host *host, BasicBlock *block) {
  return host->analyses.getResult<CycleAnalysis>(*block->getParent()).getCycle(block);
}

uint64_t bridge_block_count(Host *host, BasicBlock *block) {
  return host->analyses.getResult<BlockFrequencyAnalysis>(*block->getParent()).getBlockProfileCount(block).value_or(0);
}

// Runs LLVM's default pipeline at `level`, with `passes` hooked in.
void bridge_optimize(Module *module, TargetMachine *target, char level, bool vectorizes, const ForeignPasses *passes) {
  auto shared = std::make_shared<Registration>(*passes, Runner::Bridge);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks instrumentation;
  instrumentation.registerShouldRunOptionalPassCallback([shared](StringRef, Any unit) {
    if (shared->isAbandoned())
      return false;
    if (const auto **loop = any_cast<const Loop *>(&unit))
      return !(*loop)->getHeader()->getParent()->hasOptNone();
    const auto **function = any_cast<const Function *>(&unit);
    return !function || !(*function)->hasOptNone();
  });
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = vectorizes;
  PassBuilder builder(target, tuning, std::nullopt, &instrumentation);
  hookIn(builder, shared);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager manager;
  cantFail(builder.parsePassPipeline(manager, std::string("default<O") + level + ">"));
  manager.run(*module, modules);
}

unsigned bridge_speed_level(Host *host) { return version::speedOf(host->pipelines.level); }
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
  Registration &shared = *host->pipelines.shared;
  if (!shared.moduleAnalyses || !shared.moduleAnalyses->getCachedResult<GlobalsAA>(host->module))
    return;
  PreservedAnalyses kept = PreservedAnalyses::all();
  kept.abandon<GlobalsAA>();
  shared.moduleAnalyses->invalidate(host->module, kept);
  shared.hasDroppedGlobals = true;
}

// An empty `description` stands for LLVM's whole simplification pipeline. Returns whether it could be read.
bool bridge_run_passes(Host *host, Function *function, Text description) {
  Pipelines &pipelines = host->pipelines;
  auto [entry, isNew] = pipelines.built.try_emplace(description);
  if (isNew && description.length && errorToBool(pipelines.builder.parsePassPipeline(entry->second, description))) {
    pipelines.built.erase(entry);
    return false;
  }
  if (isNew && !description.length)
    entry->second = pipelines.builder.buildFunctionSimplificationPipeline(pipelines.level, ThinOrFullLTOPhase::None);
  bridge_invalidate(host, function);
  bridge_forget_assumptions(host, function);
  entry->second.run(*function, host->analyses);
  return true;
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
  return version::isLibraryFunction(host->analyses.getResult<TargetLibraryAnalysis>(*caller), *callee);
}

bool bridge_supports_tail_calls(Host *host, Function *function) {
  return host->analyses.getResult<TargetIRAnalysis>(*function).supportsTailCalls();
}

// A pipeline cannot be stopped, and its required passes must not see half-edited IR. So every body goes.
void bridge_give_up(Host *host, Text message) {
  Runner &runner = host->pipelines.shared->runner;
  if (runner == Runner::Compiler)
    version::failCompilation(message);
  runner = Runner::Abandoned;
  LLVMContext &context = host->module.getContext();
  context.emitError(StringRef(message));
  // A half-made copy still uses the values of its original.
  for (Function &function : host->module) {
    bridge_invalidate(host, &function);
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
