#include "core/analysis/diagnosis/file_checks.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/model/links.h"

namespace tensorstep::diagnosis {
namespace {

constexpr const char* kRepairAdvice = "A tool that edited the file probably did this. Convert the model again.";

class WiringChecker {
public:
    WiringChecker(const Model& model, int subgraph, Findings& findings)
        : model_(&model),
          subgraph_(subgraph),
          graph_(&model.subgraphs[subgraph]),
          links_(*graph_),
          findings_(&findings),
          settled_(graph_->tensors.size())
    {}

    void check()
    {
        for (const int tensor : graph_->inputs) {
            settle(tensor);
        }
        for (int node = 0; node < std::ssize(graph_->operators); ++node) {
            for (const int tensor : graph_->operators[node].inputs) {
                checkRead(node, tensor);
            }
            for (const int tensor : graph_->operators[node].outputs) {
                checkWrite(node, tensor);
            }
        }
        for (const int tensor : graph_->outputs) {
            checkRead(std::nullopt, tensor);
        }
    }

private:
    /// Returns whether that is news.
    bool settle(int tensor)
    {
        if (tensor < 0 || settled_[tensor]) {
            return false;
        }
        settled_[tensor] = true;
        return true;
    }

    std::string nodeName(int node) const { return nameOf(*model_, NodeId{subgraph_, node}); }

    /// Without a node, it is the subgraph that returns the tensor.
    void checkRead(std::optional<int> node, int tensor)
    {
        if (!settle(tensor)) {
            return;
        }
        const TensorInfo& info = graph_->tensors[tensor];
        const bool needsNoWriter = !info.data.empty() || info.isVariable || info.sparsity || info.shape.count() == 0;
        // Compilers for accelerators pass their custom operators scratch memory as an input.
        const bool isScratch = node && model_->codeOf({subgraph_, *node}).op == Op::Custom &&
                               links_.producer(tensor) < 0 && !info.isConstant();
        if (needsNoWriter || isScratch) {
            return;
        }
        const std::string use =
            fmt::format("{} {}", node ? nodeName(*node) + " reads" : fmt::format("subgraph {} returns", subgraph_),
                        describe(tensor, info));
        Finding finding{Severity::Error,
                        FindingKind::UnwrittenTensor,
                        "Tensor without a value",
                        sentence(use + ", which is no input or constant, and which no node writes"),
                        "Its weights may have been stripped. Convert the model again, or supply a value (--set).",
                        subgraph_,
                        node,
                        tensor};
        if (!info.missingData.empty()) {
            finding.kind = FindingKind::MissingWeights;
            finding.title = "Missing weights";
            finding.message = sentence(fmt::format("{}, but {}", use, info.missingData));
            finding.advice = "Put the file with the weights beside the model, and open the model again.";
        } else if (const int writer = links_.producer(tensor); writer >= 0 && node) {
            const bool cyclic = dependsOn(writer, *node);
            finding.kind = FindingKind::NodeOrder;
            finding.title = cyclic ? "Cycle in the graph" : "Nodes out of order";
            finding.message = sentence(fmt::format("{} before {} writes it", use, nodeName(writer)));
            addSentence(finding.message, cyclic ? "The write depends on the read, so no order of the nodes works"
                                                : "Runtimes run nodes in the order of the file");
            finding.advice = cyclic ? kRepairAdvice : "Sort the operators topologically, or convert the model again.";
        }
        findings_->push_back(std::move(finding));
    }

    void checkWrite(int node, int tensor)
    {
        settle(tensor);
        if (tensor >= 0 && links_.producer(tensor) != node && !graph_->tensors[tensor].isVariable) {
            findings_->push_back(
                {Severity::Warning, FindingKind::NodeOrder, "Tensor written twice",
                 sentence(fmt::format("{} overwrites {}, which {} has written", nodeName(node),
                                      describe(tensor, graph_->tensors[tensor]), nodeName(links_.producer(tensor)))),
                 kRepairAdvice, subgraph_, node, tensor, std::nullopt, true});
        }
    }

    /// Gives up after a bounded search in all, since a shuffled graph would make it quadratic.
    bool dependsOn(int node, int ancestor)
    {
        if (searchBudget_ <= 0) {
            return false;
        }
        std::vector<bool> seen(graph_->operators.size());
        searchBudget_ -= std::ssize(seen) / 64;
        for (std::vector<int> open{node}; !open.empty(); --searchBudget_) {
            const int current = open.back();
            open.pop_back();
            if (current == ancestor) {
                return true;
            }
            for (const int tensor : graph_->operators[current].inputs) {
                if (const int writer = tensor < 0 ? -1 : links_.producer(tensor); writer >= 0 && !seen[writer]) {
                    seen[writer] = true;
                    open.push_back(writer);
                }
            }
        }
        return false;
    }

    const Model* model_;
    int subgraph_;
    const Subgraph* graph_;
    Links links_;
    Findings* findings_;
    /// It has a value by now, or has been reported.
    std::vector<bool> settled_;
    int64_t searchBudget_ = 10'000'000;
};

} // namespace

void checkWiring(const Model& model, int subgraph, Findings& findings)
{
    WiringChecker(model, subgraph, findings).check();
}

} // namespace tensorstep::diagnosis
