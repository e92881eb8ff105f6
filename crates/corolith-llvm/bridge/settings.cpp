// Options on LLVM's command line.

#include "text.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

// Takes the value of an option, and returns whether it was bad.
using Accept = bool (*)(const void *setting, cl::Option *, const char *value, size_t length);

namespace {
struct ForeignParser : cl::parser<std::string> {
  using cl::parser<std::string>::parser;
  const void *setting;
  Accept accept;

  bool parse(cl::Option &option, StringRef, StringRef value, std::string &kept) {
    kept = value;
    return accept(setting, &option, value.data(), value.size());
  }
};

using ForeignOption = cl::opt<std::string, false, ForeignParser>;
} // namespace

extern "C" {

// The option is never freed, and its texts must be static.
void bridge_option(Text name, Text help, bool isFlag, const void *setting, Accept accept) {
  if (cl::getRegisteredOptions().count(name))
    return;
  auto *option = new ForeignOption(StringRef(name), cl::desc(help), isFlag ? cl::ValueOptional : cl::ValueRequired);
  option->getParser().setting = setting;
  option->getParser().accept = accept;
}
// The last value of an option that `bridge_option` has made, in any copy of this library. Null if it got none.
const char *bridge_option_value(Text name) {
  auto *option = static_cast<ForeignOption *>(cl::getRegisteredOptions().lookup(name));
  return option && option->getNumOccurrences() ? option->c_str() : nullptr;
}
void bridge_option_error(cl::Option *option, Text message) { option->error(StringRef(message)); }

// While upgrading debug information, the parsers end the process if the module does not verify.
// Returns the setting that was in force.
bool bridge_set_upgrade_on_parse(bool upgrade) {
  auto *disable = static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info"));
  return !disable || !std::exchange(disable->getValue(), !upgrade);
}
}
