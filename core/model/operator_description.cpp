#include "core/model/operator_description.h"

#include <unordered_map>

namespace tensorstep {
namespace {

constexpr std::string_view kTable =
#include "operator_descriptions.inc"
    ;
constexpr std::string_view kRepeats = "…";

/// Removes and returns what comes before the separator.
std::string_view takeUntil(std::string_view& text, std::string_view separator)
{
    const std::string_view first = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(first.size() + separator.size(), text.size()));
    return first;
}

std::unordered_map<std::string_view, OperatorDescription> readTable()
{
    std::unordered_map<std::string_view, OperatorDescription> table;
    std::string_view rest = kTable;
    takeUntil(rest, "\n");
    while (!rest.empty()) {
        OperatorDescription& row = table[takeUntil(rest, "\t")];
        row = {takeUntil(rest, "\t"), takeUntil(rest, "\t"), takeUntil(rest, "\n")};
    }
    return table;
}

std::string operandName(std::string_view names, int position, std::string_view role)
{
    for (int at = 0; !names.empty(); ++at) {
        const std::string_view name = takeUntil(names, ", ");
        if (name.ends_with(kRepeats)) {
            return fmt::format("{} {}", name.substr(0, name.size() - kRepeats.size()), position - at);
        }
        if (at == position) {
            return std::string(name);
        }
    }
    return position == 0 ? std::string(role) : fmt::format("{} {}", role, position);
}

} // namespace

std::string OperatorDescription::inputName(int position) const
{
    return operandName(inputs, position, "input");
}

std::string OperatorDescription::outputName(int position) const
{
    return operandName(outputs, position, "output");
}

OperatorDescription descriptionOf(const OperatorCode& code, const Options& options)
{
    static const auto kRows = readTable();
    if (code.isFlex()) {
        return {.summary = "A TensorFlow operator, which a stock runtime hands to the Flex delegate."};
    }
    const auto found = kRows.find(code.name());
    if (found == kRows.end()) {
        return {};
    }
    // The basic LSTM kernel shares its code with the full one, but not its operands.
    if (code.op == Op::Lstm && options.integer("kernel_type") == 1) {
        return {"input, output state, weights, bias, cell state", "output, cell state, joined input, gates",
                found->second.summary};
    }
    return found->second;
}

} // namespace tensorstep
