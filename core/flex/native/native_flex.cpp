#include "core/flex/native/native_flex.h"

#include "core/base/text.h"
#include "core/flex/native/kernel_table.h"

namespace tensorstep {
namespace {

using flex::NativeKernel;

struct BoundKernel {
    NodeDef def;
    const NativeKernel* kernel = nullptr;
};

const NativeKernel* findKernel(const NodeDef& def)
{
    static const flex::KernelTable kTable = [] {
        flex::KernelTable table;
        flex::addMath(table);
        flex::addPacking(table);
        flex::addImages(table);
        flex::addLists(table);
        return table;
    }();
    const auto found = kTable.find(def.op);
    return found != kTable.end() ? &found->second : nullptr;
}

std::string noKernelReason(const NodeDef& def)
{
    return fmt::format("the Flex operator {} has no native kernel", printable(def.op));
}

void requireCount(int count, kernels::Range range, const char* role)
{
    require(count >= range.min && count <= range.max, "it has {}, expected {}{}", countOf(count, role),
            range.max > range.min ? "at least " : "", range.min);
}

void* bind(Node& node)
{
    NodeDef def = decodeNodeDef(node.customOptions());
    const NativeKernel* kernel = findKernel(def);
    if (kernel == nullptr) {
        throw Unsupported(noKernelReason(def));
    }
    if (const std::vector<std::string> missing = missingAttributes(def); !missing.empty()) {
        throw Error(lacksAttributes(def, missing));
    }
    requireCount(node.inputCount(), kernel->arity.inputs, "input");
    requireCount(node.outputCount(), kernel->arity.outputs, "output");
    return new BoundKernel{std::move(def), kernel};
}

} // namespace

Registration nativeFlexRegistration(const OperatorCode& code)
{
    return {
        .code = code,
        .init = bind,
        .free = [](void* bound) { delete static_cast<BoundKernel*>(bound); },
        .invoke =
            [](Node& node) {
                const auto& bound = *static_cast<const BoundKernel*>(node.userData());
                bound.kernel->evaluate(node, bound.def);
            },
        .support = {.stock = StockKind::Flex},
    };
}

std::string whyNotNative(const Model& model, NodeId id, const NodeDef& def)
{
    const NativeKernel* kernel = findKernel(def);
    if (kernel == nullptr) {
        return noKernelReason(def);
    }
    for (const auto* operands : {&model.at(id).inputs, &model.at(id).outputs}) {
        for (const int tensor : *operands) {
            if (tensor < 0) {
                continue;
            }
            const TensorInfo& info = model.at(TensorId{id.subgraph, tensor});
            if (!kernel->types.contains(info.type)) {
                return fmt::format("{} for {}", noKernelReason(def), info.type);
            }
            if (info.type == DataType::Variant && info.isConstant()) {
                return noKernelReason(def) + " for a constant variant";
            }
        }
    }
    return {};
}

std::vector<std::string> missingAttributes(const NodeDef& def)
{
    std::vector<std::string> missing;
    if (const NativeKernel* kernel = findKernel(def)) {
        std::ranges::copy_if(kernel->required, std::back_inserter(missing),
                             [&](const std::string& name) { return def.find(name) == nullptr; });
    }
    return missing;
}

} // namespace tensorstep
