// Each model runs twice per sample. The plain runs give the total error. In the isolated runs, every matched tensor is
// replaced, once computed, by one value for both sides: A's, as B can store it. So both nodes of a pair read the same
// numbers, and what differs in their results is the node's own error. A dump needs no runs of its own: A's isolated
// run reads the dump's values.

#include "core/analysis/compare/comparer.h"

#include "core/analysis/compare/lazy_run.h"
#include "core/analysis/compare/sample_inputs.h"
#include "core/analysis/compare/tensor_dump.h"
#include "core/analysis/compare/verdict.h"
#include "core/base/text.h"
#include "core/debug/value_summary.h"
#include "core/runtime/elements.h"

#include <filesystem>

namespace tensorstep {
namespace {

/// The last quantized form that B's own conversions give a tensor, which is what its next node reads.
int afterInsertedQuantize(const Dataflow& b, const Matching& matching, int tensor)
{
    int chosen = tensor;
    for (int node = b.soleConsumer(tensor), before = -1;
         node > before && b.isConversion(node) && matching.nodes.inA(node) < 0;
         before = node, node = b.soleConsumer(b.result(node))) {
        chosen = b.code(node).op == Op::Quantize ? b.result(node) : chosen;
    }
    return chosen;
}

/// Visits the inputs, with node -1, and then each node's outputs; every tensor once.
void forEachWritten(const Dataflow& flow, const std::function<void(int node, int tensor)>& visit)
{
    std::vector<bool> seen(flow.tensorCount());
    for (int node = -1; node < flow.nodeCount(); ++node) {
        for (const int tensor : node < 0 ? flow.graph.inputs : flow.op(node).outputs) {
            if (tensor >= 0 && !seen[tensor]) {
                seen[tensor] = true;
                visit(node, tensor);
            }
        }
    }
}

double stepOf(const TensorInfo& info)
{
    const std::vector<float>& scales = info.quantization.scales;
    return isInteger(info.type) && !scales.empty() ? std::ranges::max(scales) : 0;
}

/// What is known of a row beyond its sums.
struct RowProgress {
    std::vector<bool> levelSeen;
    /// Why it could not be measured on some sample.
    std::string problem;
};

class Comparer {
public:
    Comparer(const ComparisonRequest& request, const CancelFlag& cancel)
        : request_(request),
          cancel_(cancel),
          result_{.a = request.a, .b = request.b},
          a_(*request.a.model, request.a.subgraph),
          plainA_(request.a, request.engine),
          isolatedA_(request.a, request.engine)
    {
        if (request.b.isDump()) {
            dump_ = std::make_unique<TensorDump>(request.a, request.b.dumpPath);
            planDumpRows();
        } else {
            plainB_ = std::make_unique<LazyRun>(request.b, request.engine);
            isolatedB_ = std::make_unique<LazyRun>(request.b, request.engine);
            planModelRows();
        }
        progress_.resize(result_.rows.size());
    }

    /// Without a file, on the request's own sources.
    void addSample(const std::string& name, const std::string& file)
    {
        const PreparedInputs inputs = inputsOfA(request_, result_.rows, file);
        if (std::ranges::all_of(result_.samples, [](const auto& earlier) { return !earlier.problem.empty(); })) {
            result_.notices.insert(result_.notices.end(), inputs.notices.begin(), inputs.notices.end());
        }
        beginRuns(inputs);
        ComparedSample sample{.name = name};
        for (int row = 0; row < std::ssize(result_.rows); ++row) {
            measure(row, sample);
            release(row);
        }
        noteStop(plainA_, "A");
        if (plainB_) {
            noteStop(*plainB_, "B");
        }
        result_.samples.push_back(std::move(sample));
    }

    void skipSample(const std::string& name, const std::string& problem)
    {
        result_.samples.push_back({.name = name, .problem = problem});
    }

    Comparison finish()
    {
        std::vector<ComparisonRow> measured;
        for (size_t i = 0; i < result_.rows.size(); ++i) {
            const ComparisonRow& row = result_.rows[i];
            if (row.total.isMeasured()) {
                measured.push_back(row);
            } else {
                leaveOut(row.node, row.tensor,
                         progress_[i].problem.empty() ? "it has no elements" : progress_[i].problem);
            }
        }
        result_.rows = std::move(measured);
        reachVerdict(result_);
        return std::move(result_);
    }

private:
    void leaveOut(int node, int tensor, const std::string& reason)
    {
        result_.unmatched.push_back({true, node, tensor, a_.info(tensor).name, reason});
    }

    void addRow(const ComparisonRow& row)
    {
        rowOfA_[row.tensor] = rowOfB_[row.tensorB] = static_cast<int>(result_.rows.size());
        wantedA_.push_back(row.tensor);
        wantedB_.push_back(row.tensorB);
        result_.rows.push_back(row);
    }

    void planDumpRows()
    {
        forEachWritten(a_, [&](int node, int tensor) {
            const TensorInfo& info = a_.info(tensor);
            if (dump_->positionOf(tensor) >= 0 && areComparable(info.type, info.type)) {
                addRow({.node = node, .tensor = tensor, .tensorB = dump_->positionOf(tensor), .step = stepOf(info)});
            } else {
                leaveOut(node, tensor, "it is not in the dump");
            }
        });
        for (const std::string& name : dump_->strayNames()) {
            result_.unmatched.push_back({.inA = false, .name = name, .reason = "no tensor of A has this name"});
        }
    }

    void planModelRows()
    {
        const Dataflow b(*request_.b.model, request_.b.subgraph);
        const Matching& matching = result_.matching = matchGraphs(a_, b, cancel_);
        result_.changes = diffStructure(a_, b, matching, cancel_);
        diffCalledSubgraphs(b);
        const auto reasonFor = [](const Dataflow& flow, int node) {
            return node >= 0 && flow.isConversion(node) ? "only this model converts here" : "it has no counterpart";
        };
        forEachWritten(a_, [&](int node, int tensor) {
            const int partner = matching.tensors.inB(tensor);
            const int compared = partner < 0 ? -1 : afterInsertedQuantize(b, matching, partner);
            if (compared < 0 || rowOfB_.contains(compared)) {
                leaveOut(node, tensor, reasonFor(a_, node));
            } else if (areComparable(a_.info(tensor).type, b.info(compared).type)) {
                addRow({.node = node,
                        .tensor = tensor,
                        .nodeB = b.links.producer(partner),
                        .tensorB = compared,
                        .step = std::max(stepOf(a_.info(tensor)), stepOf(b.info(compared)))});
            } else {
                leaveOut(node, tensor,
                         fmt::format("{} cannot be measured against {}", a_.info(tensor).type, b.info(compared).type));
            }
        });
        forEachWritten(b, [&](int node, int tensor) {
            if (matching.tensors.inA(tensor) < 0 && !rowOfB_.contains(tensor)) {
                result_.unmatched.push_back({false, node, tensor, b.info(tensor).name,
                                             node < 0 ? "A lacks this input, so it is random" : reasonFor(b, node)});
            }
        });
    }

    /// Loop bodies and branches get no rows, but their changes are listed.
    void diffCalledSubgraphs(const Dataflow& entryB)
    {
        std::vector<bool> seen(a_.model.subgraphs.size());
        seen[a_.subgraph] = true;
        std::vector<std::pair<int, int>> pending;
        const auto findCalls = [&](const Dataflow& a, const Dataflow& b, const Matching& matching) {
            for (int node = 0; node < a.nodeCount(); ++node) {
                const int partner = matching.nodes.inB(node);
                const std::vector<int> calledA = calledSubgraphs(a.model, a.op(node));
                const std::vector<int> calledB =
                    partner < 0 ? std::vector<int>() : calledSubgraphs(b.model, b.op(partner));
                for (size_t i = 0; i < std::min(calledA.size(), calledB.size()); ++i) {
                    if (!seen[calledA[i]]) {
                        seen[calledA[i]] = true;
                        pending.emplace_back(calledA[i], calledB[i]);
                    }
                }
            }
        };
        findCalls(a_, entryB, result_.matching);
        while (!pending.empty()) {
            const Dataflow a(a_.model, pending.back().first);
            const Dataflow b(entryB.model, pending.back().second);
            pending.pop_back();
            const Matching matching = matchGraphs(a, b, cancel_);
            std::ranges::move(diffStructure(a, b, matching, cancel_), std::back_inserter(result_.changes));
            findCalls(a, b, matching);
        }
    }

    RealNumbers asA(const ComparisonRow& row, const Tensor& value) const
    {
        return realNumbersOf(a_.model, {a_.subgraph, row.tensor}, value);
    }

    RealNumbers asB(const ComparisonRow& row, const Tensor& value) const
    {
        return dump_ ? asA(row, value) : realNumbersOf(*request_.b.model, idInB(row), value);
    }

    TensorId idInB(const ComparisonRow& row) const { return {request_.b.subgraph, row.tensorB}; }
    const TensorInfo& infoB(const ComparisonRow& row) const
    {
        return dump_ ? a_.info(row.tensor) : request_.b.model->at(idInB(row));
    }

    void beginRuns(const PreparedInputs& inputs)
    {
        shared_.clear();
        plainA_.begin(inputs.values, wantedA_, cancel_);
        isolatedA_.begin(inputs.values, wantedA_, cancel_, [this](int tensor) {
            const ComparisonRow& row = result_.rows[rowOfA_.at(tensor)];
            const Tensor value = sharedValue(rowOfA_.at(tensor));
            const bool fits =
                !value || (value.type() == a_.info(tensor).type && storeAlike(a_.info(tensor), infoB(row)));
            return fits ? value : storedAs(a_.model, {a_.subgraph, tensor}, asB(row, value));
        });
        if (plainB_) {
            const std::vector<Tensor> values = inputsOfB(request_, result_.matching, inputs);
            plainB_->begin(values, wantedB_, cancel_);
            isolatedB_->begin(values, wantedB_, cancel_,
                              [this](int tensor) { return sharedValue(rowOfB_.at(tensor)); });
        }
    }

    /// What both isolated runs go on with, in B's format.
    Tensor sharedValue(int index)
    {
        if (const auto found = shared_.find(index); found != shared_.end()) {
            return found->second;
        }
        const ComparisonRow& row = result_.rows[index];
        Tensor value = dump_ ? readDumped(index) : plainA_.value(row.tensor);
        if (value && !dump_ && !storeAlike(a_.info(row.tensor), infoB(row))) {
            value = storedAs(*request_.b.model, idInB(row), asA(row, value));
        }
        return shared_[index] = value;
    }

    Tensor readDumped(int index)
    {
        try {
            return dump_->read(result_.rows[index].tensor);
        } catch (const Error& error) {
            progress_[index].problem = error.what();
            return {};
        }
    }

    void measure(int index, ComparedSample& sample)
    {
        ComparisonRow& row = result_.rows[index];
        const Tensor a = plainA_.value(row.tensor);
        const Tensor b = dump_ ? sharedValue(index) : plainB_->value(row.tensorB);
        const Tensor aloneA = isolatedA_.value(row.tensor);
        const Tensor aloneB = dump_ ? b : isolatedB_->value(row.tensorB);
        std::string& problem = progress_[index].problem;
        if (!a || !b) {
            problem = problem.empty() ? fmt::format("{} stops before it", a ? "B" : "A") : problem;
            return;
        }
        if (a.count() != b.count()) {
            problem = fmt::format("its shape is {} in A and {} in B", a.shape(), b.shape());
            result_.sizesDiffer = true;
            return;
        }
        row.total.add(asA(row, a), asB(row, b), cancel_);
        if (aloneA && aloneB && aloneA.count() == aloneB.count()) {
            row.own.add(asA(row, aloneA), asB(row, aloneB), cancel_);
        }
        countLevels(row, asB(row, b), progress_[index].levelSeen);
        if (isOutput(row.tensor)) {
            Difference output;
            output.add(asA(row, a), asB(row, b), cancel_);
            sample.outputSnrDb = std::min(output.snrDb(), sample.outputSnrDb.value_or(output.snrDb()));
        }
    }

    bool isOutput(int tensor) const
    {
        return std::ranges::any_of(a_.graph.outputs,
                                   [&](int output) { return output == tensor || a_.origin(output) == tensor; });
    }

    void countLevels(ComparisonRow& row, const RealNumbers& numbers, std::vector<bool>& seen) const
    {
        const Tensor& value = numbers.value();
        if (!numbers.mapping().isQuantized()) {
            return;
        }
        row.saturated += expectedClipping(infoB(row)).saturated(summarize(value, numbers.mapping()));
        if (bitsOf(value.type()) > 16) {
            return;
        }
        const IntegerRange range = rangeOf(value.type());
        row.levels = range.max - range.min + 1;
        seen.resize(row.levels);
        std::vector<double> stored(std::min<int64_t>(4096, value.count()));
        for (int64_t first = 0; first < value.count() && row.levelsUsed < row.levels; first += std::ssize(stored)) {
            const std::span chunk = std::span(stored).first(std::min(std::ssize(stored), value.count() - first));
            readNumbers(value, first, chunk);
            for (const double number : chunk) {
                const int64_t level = static_cast<int64_t>(number) - range.min;
                row.levelsUsed += seen[level] ? 0 : 1;
                seen[level] = true;
            }
        }
    }

    void release(int index)
    {
        const ComparisonRow& row = result_.rows[index];
        shared_.erase(index);
        plainA_.release(row.tensor);
        isolatedA_.release(row.tensor);
        if (plainB_) {
            plainB_->release(row.tensorB);
            isolatedB_->release(row.tensorB);
        }
    }

    void noteStop(const LazyRun& run, std::string_view side)
    {
        if (const std::optional<Fault>& fault = run.fault(); fault && result_.stopMessage.empty()) {
            result_.stopMessage = fmt::format("{} stops early: {}", side, fault->message);
            result_.stoppedAtNull = fault->isNull;
        }
    }

    const ComparisonRequest& request_;
    const CancelFlag& cancel_;
    Comparison result_;
    Dataflow a_;
    LazyRun plainA_;
    LazyRun isolatedA_;
    /// Either the two runs of B, or the dump.
    std::unique_ptr<LazyRun> plainB_;
    std::unique_ptr<LazyRun> isolatedB_;
    std::unique_ptr<TensorDump> dump_;

    std::vector<int> wantedA_;
    std::vector<int> wantedB_;
    std::map<int, int> rowOfA_;
    std::map<int, int> rowOfB_;
    std::vector<RowProgress> progress_;
    /// By row, until it is measured.
    std::map<int, Tensor> shared_;
};

void addFolder(Comparer& comparer, const ComparisonRequest& request, const CancelFlag& cancel,
               const ComparisonProgress& progress)
{
    const std::vector<std::string> files = listSampleFiles(request.folder);
    std::string firstProblem;
    bool anyUsed = false;
    for (int i = 0; i < std::ssize(files); ++i) {
        cancel.throwIfRequested();
        if (progress) {
            progress(i, static_cast<int>(files.size()));
        }
        const std::string name = std::filesystem::path(files[i]).filename().string();
        try {
            comparer.addSample(name, files[i]);
            anyUsed = true;
        } catch (const Error& error) {
            comparer.skipSample(name, error.what());
            firstProblem = firstProblem.empty() ? error.what() : firstProblem;
        }
    }
    require(anyUsed, "{}: no file in the folder is an input for the model; the first: {}", request.folder,
            firstProblem);
}

} // namespace

Comparison compare(const ComparisonRequest& request, const CancelFlag& cancel, const ComparisonProgress& progress)
{
    require(request.folder.empty() || !request.b.isDump(),
            "{} holds the tensors of one run, so it cannot be compared over a folder of inputs", request.b.dumpPath);
    Comparer comparer(request, cancel);
    if (request.folder.empty()) {
        comparer.addSample({}, {});
    } else {
        addFolder(comparer, request, cancel, progress);
    }
    return comparer.finish();
}

std::pair<RealNumbers, RealNumbers> valuesOfRow(const ComparisonRequest& request, const Comparison& comparison,
                                                const ComparisonRow& row, const CancelFlag& cancel)
{
    const auto numbers = [](const ComparedSide& side, int tensor, const Tensor& value) {
        return value ? realNumbersOf(*side.model, {side.subgraph, tensor}, value) : RealNumbers();
    };
    const auto computed = [&](const ComparedSide& side, int tensor, const std::vector<Tensor>& inputs) {
        LazyRun run(side, request.engine);
        run.begin(inputs, {tensor}, cancel);
        return numbers(side, tensor, run.value(tensor));
    };
    const PreparedInputs inputs = inputsOfA(request, comparison.rows);
    return {computed(request.a, row.tensor, inputs.values),
            request.b.isDump()
                ? numbers(request.a, row.tensor, TensorDump(request.a, request.b.dumpPath).read(row.tensor))
                : computed(request.b, row.tensorB, inputsOfB(request, comparison.matching, inputs))};
}

} // namespace tensorstep
