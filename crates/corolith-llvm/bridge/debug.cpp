// Debug records, which say where variables are.

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

extern "C" {

Metadata *bridge_artificial_location(Function *function) {
  DISubprogram *scope = function->getSubprogram();
  return scope ? DILocation::get(function->getContext(), 0, 0, scope) : nullptr;
}

void bridge_each_record(Instruction *instruction, void (*visit)(void *, DbgRecord *), void *user) {
  for (DbgRecord &record : instruction->getDbgRecordRange())
    visit(user, &record);
}

bool bridge_record_is_declare(DbgRecord *record) {
  auto *variable = dyn_cast<DbgVariableRecord>(record);
  return variable && variable->isDbgDeclare();
}

bool bridge_record_describes_memory(DbgVariableRecord *record) {
  return record->isDbgDeclare() || record->getExpression()->startsWithDeref();
}

DILocalVariable *bridge_record_variable(DbgRecord *record) {
  auto *variable = dyn_cast<DbgVariableRecord>(record);
  return variable ? variable->getVariable() : nullptr;
}

unsigned bridge_record_operand_count(DbgVariableRecord *record) { return record->getNumVariableLocationOps(); }
bool bridge_record_is_killed(DbgVariableRecord *record) { return record->isKillLocation(); }

Value *bridge_record_operand(DbgVariableRecord *record, unsigned index) {
  return record->getVariableLocationOp(index);
}

// The operand becomes `base + offset`, or `*base + offset`.
void bridge_record_set_operand(DbgVariableRecord *record, unsigned index, Value *base, bool load, int64_t offset) {
  record->replaceVariableLocationOp(index, base);
  SmallVector<uint64_t> steps;
  if (load)
    steps.push_back(dwarf::DW_OP_deref);
  DIExpression::appendOffset(steps, offset);
  if (steps.empty())
    return;
  bool computed = !bridge_record_describes_memory(record);
  record->setExpression(DIExpression::appendOpsToArg(record->getExpression(), steps, index, computed));
}

// The operand becomes what is at `base + offset`: the variable itself if `size` is 0, or else an integer.
void bridge_record_load_operand(DbgVariableRecord *record, unsigned index, Value *base, uint64_t offset, unsigned size,
                                bool isSigned) {
  record->replaceVariableLocationOp(index, base);
  SmallVector<uint64_t> steps;
  DIExpression::appendOffset(steps, offset);
  if (size)
    steps.append({dwarf::DW_OP_deref_size, size});
  else
    steps.push_back(dwarf::DW_OP_deref);
  if (uint64_t sign = isSigned ? uint64_t(1) << (8 * size - 1) : 0)
    steps.append({dwarf::DW_OP_constu, sign, dwarf::DW_OP_xor, dwarf::DW_OP_constu, sign, dwarf::DW_OP_minus});
  bool computed = size && !bridge_record_describes_memory(record);
  record->setExpression(DIExpression::appendOpsToArg(record->getExpression(), steps, index, computed));
}

// Returns where the variable was inlined, and sets the first bit and the size of a fragment.
DILocation *bridge_record_piece(DbgVariableRecord *record, uint64_t *bits) {
  if (auto fragment = record->getFragment()) {
    bits[0] = fragment->OffsetInBits;
    bits[1] = fragment->SizeInBits;
  }
  return record->getDebugLoc().getInlinedAt();
}

bool bridge_record_is_plain(DbgVariableRecord *record) {
  return !record->hasArgList() && record->getExpression()->getNumElements() == (record->getFragment() ? 3 : 0);
}

bool bridge_records_agree(DbgVariableRecord *first, DbgVariableRecord *second) {
  return first->getRawLocation() == second->getRawLocation() && first->getExpression() == second->getExpression();
}

void bridge_record_make_temporary(DbgVariableRecord *record) {
  record->Type = DbgVariableRecord::LocationType::Value;
  record->setExpression(DIExpression::append(record->getExpression(), {dwarf::DW_OP_deref}));
}

void bridge_record_move_before(DbgRecord *record, Instruction *place) {
  record->removeFromParent();
  place->getParent()->insertDbgRecordBefore(record, place->getIterator());
}

void bridge_record_kill(DbgVariableRecord *record) { record->setKillLocation(); }

// Variables that still have an alloca get a declaration, and the rest plain value records.
void bridge_stop_tracking_assignments(Function *function) {
  SmallDenseSet<DebugVariableAggregate> declared;
  for (Instruction &instruction : function->getEntryBlock())
    if (isa<AllocaInst>(instruction))
      for (DbgVariableRecord *marker : at::getDVRAssignmentMarkers(&instruction)) {
        if (marker->getAddressExpression()->getNumElements())
          continue;
        declared.insert(DebugVariableAggregate(marker));
        marker->getMarker()->insertDbgRecord(
            DbgVariableRecord::createDVRDeclare(&instruction, marker->getVariable(), marker->getExpression(),
                                                marker->getDebugLoc()),
            marker);
      }
  for (Instruction &instruction : instructions(*function))
    for (DbgVariableRecord &record : make_early_inc_range(filterDbgVars(instruction.getDbgRecordRange()))) {
      bool superseded = !record.isDbgDeclare() && declared.contains(DebugVariableAggregate(&record));
      if (record.isDbgAssign() && !superseded)
        record.getMarker()->insertDbgRecord(new DbgVariableRecord(record.getRawLocation(), record.getVariable(),
                                                                  record.getExpression(), record.getDebugLoc()),
                                            &record);
      if (record.isDbgAssign() || superseded)
        record.eraseFromParent();
    }
  for (Instruction &instruction : instructions(*function))
    instruction.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
}

void bridge_upgrade_debug_info(Module *module) { UpgradeDebugInfo(*module); }
}
