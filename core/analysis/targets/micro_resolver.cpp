#include "core/analysis/targets/micro_resolver.h"

#include "core/targets/micro/micro_kernels.h"

#include <set>

namespace tensorstep {
namespace {

bool isAlphanumeric(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

/// Octal escapes, because they end after three digits; hexadecimal ones swallow the letters that follow.
std::string stringLiteral(std::string_view bytes)
{
    std::string literal;
    for (const char c : bytes) {
        const bool plain = isAlphanumeric(c) || std::string_view("_-.:>/ ").find(c) != std::string_view::npos;
        literal += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
    }
    return '"' + literal + '"';
}

std::string factoryName(std::string_view customName)
{
    std::string name = "Register_";
    for (const char c : customName) {
        name += !isAlphanumeric(c) ? '_' : c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    }
    return name;
}

std::string resourceVariableCode(const Model& model)
{
    const int64_t count = targets::resourceVariableCount(model);
    if (count == 0) {
        return {};
    }
    return fmt::format(
        "\n// The model keeps state in resource variables. Without them, VAR_HANDLE fails to prepare.\n"
        "tflite::MicroAllocator* allocator = tflite::MicroAllocator::Create(arena, sizeof(arena));\n"
        "tflite::MicroResourceVariables* variables = tflite::MicroResourceVariables::Create(allocator, {});\n"
        "tflite::MicroInterpreter interpreter(model, resolver, allocator, variables);\n",
        count);
}

} // namespace

std::string microResolverCode(const Model& model)
{
    std::set<int> usedCodes;
    for (const Subgraph& subgraph : model.subgraphs) {
        for (const Operator& op : subgraph.operators) {
            usedCodes.insert(op.code);
        }
    }
    // TFLite Micro ignores versions, and refuses to add an operator twice.
    std::set<std::string> calls;
    std::set<std::string> preamble;
    for (const int index : usedCodes) {
        const OperatorCode& code = model.operatorCodes[index];
        if (const targets::MicroKernel* kernel = targets::microKernelOf(code)) {
            calls.insert(fmt::format("resolver.{}();\n", kernel->method));
        } else if (code.op == Op::Custom) {
            const std::string factory = factoryName(code.customName);
            preamble.insert(fmt::format("TFLMRegistration* {}(); // Yours to provide.\n", factory));
            calls.insert(fmt::format("resolver.AddCustom({}, {}());\n", stringLiteral(code.customName), factory));
        } else {
            preamble.insert(
                fmt::format("// TFLite Micro has no {} kernel, so the model will not load.\n", toString(code.op)));
        }
    }
    std::string text;
    for (const std::string& line : preamble) {
        text += line;
    }
    text += fmt::format("tflite::MicroMutableOpResolver<{}> resolver;\n", calls.size());
    for (const std::string& line : calls) {
        text += line;
    }
    return text + resourceVariableCode(model);
}

} // namespace tensorstep
