#include "core/analysis/diagnosis/file_checks.h"

#include "core/analysis/diagnosis/wording.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

namespace tensorstep {
namespace {

using namespace diagnosis;

/// Empty unless the file fixes it.
Shape constantReshapeTarget(const Model& model, NodeId id)
{
    const Operator& op = model.at(id);
    if (op.inputs.size() > 1 && op.inputs[1] >= 0) {
        const TensorId operand{id.subgraph, op.inputs[1]};
        const TensorInfo& info = model.at(operand);
        if (info.type == DataType::Int32 && info.shape.rank() == 1) {
            constexpr int64_t kLongest = 64;
            const bool readable = !info.data.empty() && !info.sparsity && info.shape[0] <= kLongest;
            return readable ? Shape(integersOf(constantValue(model, operand))) : Shape();
        }
    }
    const std::span<const int64_t> extents = op.options.integers("new_shape");
    return {extents.begin(), extents.end()};
}

void checkReshape(const Model& model, NodeId id, Findings& findings)
{
    const std::vector<int>& inputs = model.at(id).inputs;
    if (inputs.empty() || inputs[0] < 0) {
        return;
    }
    const Shape& signature = model.at(TensorId{id.subgraph, inputs[0]}).shapeSignature;
    const int64_t open = std::ranges::count(signature, -1);
    const Shape target = open > 0 ? constantReshapeTarget(model, id) : Shape();
    if (target.empty() || std::ranges::count(target, -1) > 0) {
        return;
    }
    const bool onlyBatch = open == 1 && signature[0] == -1;
    findings.push_back({onlyBatch ? Severity::Note : Severity::Warning, FindingKind::BakedReshape,
                        "RESHAPE with a baked-in shape",
                        sentence(fmt::format("{} always makes shape {}, although its input is resizable ({}). It "
                                             "fails for any other {}",
                                             nameOf(model, id), target, toCompactString(signature),
                                             onlyBatch ? "batch size" : "size")),
                        "Keep the stored input shape, or use -1 in the reshape and convert again.", id.subgraph,
                        id.node, inputs.size() > 1 && inputs[1] >= 0 ? inputs[1] : inputs[0]});
}

} // namespace

Findings checkFile(const Model& model, const SupportTable& support, Target target)
{
    Findings findings;
    checkRegistrations(model, support, target, findings);
    for (NodeId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        checkWiring(model, id.subgraph, findings);
        for (id.node = 0; model.contains(id); ++id.node) {
            checkQuantization(model, id, findings);
            if (model.codeOf(id).op == Op::Reshape) {
                checkReshape(model, id, findings);
            }
        }
    }
    for (const std::string& warning : model.warnings) {
        findings.push_back(
            {Severity::Warning, FindingKind::FileOddity, "Oddity in the file", sentence(printable(warning)),
             "A runtime may be stricter and refuse the file. Convert it again with a current converter."});
    }
    return findings;
}

} // namespace tensorstep
