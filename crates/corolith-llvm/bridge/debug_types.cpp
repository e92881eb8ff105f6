// Source types, variables and labels in debug information.

#include "version.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace {

// Looks through typedefs, qualifiers and members.
DIType *underlying(DIType *type) {
  while (auto *derived = dyn_cast_or_null<DIDerivedType>(type)) {
    if (derived->getSizeInBits())
      break;
    type = derived->getBaseType();
  }
  return type;
}

DINodeArray elements(DIType *type) {
  auto *composite = dyn_cast_or_null<DICompositeType>(underlying(type));
  return composite ? composite->getElements() : DINodeArray();
}

} // namespace

extern "C" {

// The caller frees the result.
char *bridge_variable_name(DILocalVariable *variable) { return strdup(variable->getName().str().c_str()); }

DISubprogram *bridge_variable_subprogram(DILocalVariable *variable) { return variable->getScope()->getSubprogram(); }

// The symbol of the function whose source holds `location`. The caller frees the result.
char *bridge_location_symbol(DILocation *location) {
  DISubprogram *function = location->getScope()->getSubprogram();
  return strdup((function->getLinkageName().empty() ? function->getName() : function->getLinkageName()).str().c_str());
}

// Returns whether debug information gives the function's result. The type is null for void.
bool bridge_result_type(Function *function, DIType **type) {
  DISubprogram *subprogram = function->getSubprogram();
  if (!subprogram || !subprogram->getType() || subprogram->getType()->getTypeArray().size() == 0)
    return false;
  *type = underlying(subprogram->getType()->getTypeArray()[0]);
  return true;
}

// The type of a variable, or the one that a type is made from.
DIType *bridge_type_within(DINode *node) {
  if (auto *variable = dyn_cast<DIVariable>(node))
    return variable->getType();
  if (auto *derived = dyn_cast<DIDerivedType>(node))
    return derived->getBaseType();
  auto *composite = dyn_cast<DICompositeType>(node);
  return composite ? composite->getBaseType() : nullptr;
}

// Returns whether the array has that dimension. The length is 0 if it is not a constant.
bool bridge_array_length(DICompositeType *array, unsigned dimension, int64_t *length) {
  if (dimension >= array->getElements().size())
    return false;
  auto *range = dyn_cast<DISubrange>(array->getElements()[dimension]);
  auto *count = range ? dyn_cast_if_present<ConstantInt *>(range->getCount()) : nullptr;
  *length = count ? count->getSExtValue() : 0;
  return true;
}

unsigned bridge_type_element_count(DIType *type) { return elements(type).size(); }

// Null unless that element is a field or a base class.
DIDerivedType *bridge_type_member(DIType *type, unsigned index) {
  auto *member = dyn_cast_or_null<DIDerivedType>(elements(type)[index]);
  bool takesBytes = member && !member->isStaticMember() && !member->isVirtual() &&
                    (member->getTag() == dwarf::DW_TAG_member || member->getTag() == dwarf::DW_TAG_inheritance);
  return takesBytes ? member : nullptr;
}

uint64_t bridge_type_bits(DIType *type) {
  type = underlying(type);
  return type ? type->getSizeInBits() : 0;
}

DIType *bridge_void_pointer(DIBuilder *builder, uint64_t bits) { return builder->createPointerType(nullptr, bits); }

bool bridge_variable_is_parameter(DILocalVariable *variable) { return variable->isParameter(); }

bool bridge_variable_scope_holds(DILocalVariable *variable, DILocation *location) {
  DIScope *scope = location->getScope();
  while (scope != variable->getScope() && isa<DILexicalBlockBase>(scope))
    scope = scope->getScope();
  return scope == variable->getScope();
}

DISubprogram *bridge_full_subprogram(Function *function) {
  DISubprogram *subprogram = function->getSubprogram();
  // That of a declaration has no unit.
  DICompileUnit *unit = subprogram ? subprogram->getUnit() : nullptr;
  return unit && unit->getEmissionKind() == DICompileUnit::FullDebug ? subprogram : nullptr;
}

unsigned bridge_retained_count(DISubprogram *subprogram) { return subprogram->getRetainedNodes().size(); }

DILocalVariable *bridge_retained_variable(DISubprogram *subprogram, unsigned index) {
  return dyn_cast<DILocalVariable>(subprogram->getRetainedNodes()[index]);
}

void bridge_retain(DISubprogram *subprogram, Metadata **nodes, size_t count) {
  SetVector<Metadata *> all;
  for (MDNode *node : subprogram->getRetainedNodes())
    all.insert(node);
  all.insert(nodes, nodes + count);
  subprogram->replaceRetainedNodes(MDTuple::get(subprogram->getContext(), all.getArrayRef()));
}

DbgRecord *bridge_declare(DILocalVariable *variable, Value *address, uint64_t offset, Instruction *place) {
  LLVMContext &context = place->getContext();
  SmallVector<uint64_t> steps;
  DIExpression::appendOffset(steps, offset);
  DILocation *location = DILocation::get(context, variable->getLine(), 0, variable->getScope());
  auto *record = DbgVariableRecord::createDVRDeclare(address, variable, DIExpression::get(context, steps), location);
  place->getParent()->insertDbgRecordBefore(record, place->getIterator());
  return record;
}

DILabel *bridge_label(DISubprogram *subprogram, const char *name, size_t length, unsigned number, DILocation *at,
                      unsigned line, Instruction *place) {
  LLVMContext &context = place->getContext();
  DILabel *label = version::suspendLabel(subprogram, {name, length}, at, line, number);
  auto *record = new DbgLabelRecord(label, DebugLoc(DILocation::get(context, line, at->getColumn(), subprogram)));
  place->getParent()->insertDbgRecordBefore(record, place->getIterator());
  return label;
}
}
