// Each model runs twice per sample. The plain runs give the total error. In the isolated runs, every matched tensor is
// replaced, once computed, by one value for both sides: A's, as B can store it. So both nodes of a pair read the same
// numbers, and what differs in their results is the node's own error. A dump needs no runs of its own: A's isolated
// run reads the dump's values.

#include "core/analysis/compare/comparer.h"

#include "core/analysis/compare/row_plan.h"
#include "core/analysis/compare/run_pair.h"
#include "core/analysis/compare/twin_investigation.h"
#include "core/analysis/compare/verdict.h"
#include "core/base/text.h"
#include "core/debug/value_summary.h"
#include "core/runtime/elements.h"
#include "core/runtime/float_view.h"

#include <cmath>

namespace tensorstep {
namespace {

/// What is known of a row beyond its sums.
struct RowProgress {
    bool isOutput = false;
    std::vector<bool> levelSeen;
    /// Why it could not be measured on some sample.
    std::string problem;
    /// For an output of a sequence: the invocations that wrote it, each with its squared error.
    std::vector<std::pair<int64_t, double>> errors;
};

std::unique_ptr<TensorDump> dumpOf(const ComparisonRequest& request)
{
    return request.b.isDump() ? std::make_unique<TensorDump>(sideOf(request.a.scenario()), request.b.dumpPath)
                              : nullptr;
}

Comparison planOf(const ComparisonRequest& request, const TensorDump* dump, const CancelFlag& cancel)
{
    Comparison plan{.a = sideOf(request.a.scenario()), .b = request.b, .tolerance = request.tolerance};
    plan.a.numerics = request.a.scenario().engine.numerics;
    plan.b.numerics = dump != nullptr ? plan.a.numerics : request.numericsB.value_or(plan.a.numerics);
    if (dump != nullptr) {
        planDumpRows(plan, *dump);
    } else {
        std::vector<int> invoked;
        std::ranges::transform(request.a.scenario().invocations, std::back_inserter(invoked), &Invocation::subgraph);
        planModelRows(plan, invoked, cancel);
    }
    return plan;
}

Tensor headOf(const Tensor& value, int64_t count)
{
    return Tensor::copyOf(value.type(), {count}, value.bytes().first(count * bitsOf(value.type()) / 8));
}

bool holdsHalves(const Tensor& value)
{
    return value.type() == DataType::Float16 ||
           (value.type() == DataType::Float32 &&
            std::ranges::all_of(value.values<float>(), [](float x) { return std::isnan(x) || roundedToHalf(x) == x; }));
}

class Comparer {
public:
    Comparer(const ComparisonRequest& request, const CancelFlag& cancel)
        : request_(request),
          cancel_(cancel),
          dump_(dumpOf(request)),
          result_(planOf(request, dump_.get(), cancel)),
          progress_(result_.rows.size()),
          plain_(request, result_, result_.rows, dump_.get(), cancel),
          isolated_(request, result_, result_.rows, dump_.get(), cancel,
                    {std::bind_front(&Comparer::sharedValueInA, this),
                     [this](Write write) { return sharedValue(rowOfB_.at(write.tensor), write.occurrence); }})
    {
        for (int index = 0; index < std::ssize(result_.rows); ++index) {
            rowOfA_[result_.rows[index].id()] = rowOfB_[result_.rows[index].idInB()] = index;
        }
        markOutputs();
    }

    /// Without a file, on the request's own sources.
    ComparedSample measureSample(const DataSetFile& file)
    {
        const LoadedScenario scenario = scenarioOfA(request_, dump_.get(), file.path);
        shared_.clear();
        plain_.begin(scenario);
        isolated_.begin(scenario, &plain_);
        if (!worstSample_) {
            result_.notices = scenario.notices();
            result_.notices.insert(result_.notices.end(), plain_.notices().begin(), plain_.notices().end());
        }
        std::map<int, Difference> outputs;
        sample_ = {.name = file.name, .subfolder = file.subfolder};
        do {
            measureInvocation(outputs);
            shared_.clear();
        } while (plain_.advance() && isolated_.advance());
        noteStop(plain_.a(), "A");
        noteStop(plain_.b(), "B");

        ComparedSample sample = std::move(sample_);
        for (const auto& [row, difference] : outputs) {
            sample.outputSnrDb = std::min(difference.snrDb(), sample.outputSnrDb.value_or(difference.snrDb()));
        }
        if (!worstSample_ || sample.outputSnrDb < worstSample_->first) {
            worstSample_.emplace(sample.outputSnrDb, scenario);
        }
        return sample;
    }

    /// What another has measured on other samples of the same request.
    void include(const Comparer& other)
    {
        for (size_t i = 0; i < progress_.size(); ++i) {
            ComparisonRow& row = result_.rows[i];
            const ComparisonRow& theirs = other.result_.rows[i];
            row.total.include(theirs.total);
            row.own.include(theirs.own);
            row.saturated += theirs.saturated;
            row.levels = std::max(row.levels, theirs.levels);
            std::vector<bool>& seen = progress_[i].levelSeen;
            seen.resize(row.levels);
            for (size_t level = 0; level < other.progress_[i].levelSeen.size(); ++level) {
                seen[level] = seen[level] || other.progress_[i].levelSeen[level];
            }
            row.levelsUsed = std::count(seen.begin(), seen.end(), true);
            progress_[i].problem = std::max(progress_[i].problem, other.progress_[i].problem);
        }
        result_.sizesDiffer = result_.sizesDiffer || other.result_.sizesDiffer;
        if (result_.stopMessage.empty()) {
            result_.stopMessage = other.result_.stopMessage;
            result_.stoppedAtNull = other.result_.stoppedAtNull;
        }
        if (!worstSample_) {
            result_.notices = other.result_.notices;
        }
        if (other.worstSample_ && (!worstSample_ || other.worstSample_->first < worstSample_->first)) {
            worstSample_ = other.worstSample_;
        }
    }

    /// `files` are those of the folder that were used.
    Comparison finish(std::vector<ComparedSample> samples, const std::vector<Path>& files)
    {
        result_.samples = std::move(samples);
        result_.subfolders = files.empty() ? std::set<std::string>() : subfoldersOf(request_.folder);
        traceOutputs();
        std::vector<ComparisonRow> measured;
        for (size_t i = 0; i < result_.rows.size(); ++i) {
            const ComparisonRow& row = result_.rows[i];
            const char* unseen = plain_.a().fault() ? "A stops before it" : "it does not run on these inputs";
            if (row.total.isMeasured()) {
                measured.push_back(row);
            } else {
                result_.unmatched.push_back({true, row.node, row.tensor, result_.infoOf(row).name,
                                             progress_[i].problem.empty() ? unseen : progress_[i].problem,
                                             row.subgraph});
            }
        }
        result_.rows = std::move(measured);
        const bool halves = (result_.a.numerics == Numerics::Fp16) != (result_.b.numerics == Numerics::Fp16);
        if (halves && result_.a.model == result_.b.model && worstSample_) {
            reachHalfVerdict(result_, findHalfFault(worstSample_->second, {}, cancel_));
        } else {
            reachVerdict(result_, [&](std::optional<TensorId> suspect) {
                return investigateTwin(request_, result_, files, suspect, cancel_);
            });
        }
        return std::move(result_);
    }

private:
    /// Those that are only fed back are state, not results.
    void markOutputs()
    {
        std::set<int> invoked;
        std::ranges::transform(request_.a.scenario().invocations, std::inserter(invoked, invoked.end()),
                               &Invocation::subgraph);
        for (const int subgraph : invoked) {
            const Dataflow flow(*result_.a.model, subgraph);
            std::vector<int> outputs = flow.graph.outputs;
            for (const auto& [key, tensor] : request_.a.fedOutputs(subgraph)) {
                std::erase(outputs, outputs.size() > 1 || invoked.size() > 1 ? tensor : -1);
            }
            for (const int output : outputs) {
                for (const int tensor : {output, flow.origin(output)}) {
                    if (const auto row = rowOfA_.find({subgraph, tensor}); row != rowOfA_.end()) {
                        progress_[row->second].isOutput = true;
                    }
                }
            }
        }
    }

    RealNumbers asA(const ComparisonRow& row, const Tensor& value) const
    {
        return realNumbersOf(*result_.a.model, row.id(), value);
    }
    RealNumbers asB(const ComparisonRow& row, const Tensor& value) const
    {
        return realNumbersOf(result_.modelB(), row.idInB(), value);
    }
    const TensorInfo& infoB(const ComparisonRow& row) const { return result_.modelB().at(row.idInB()); }

    Tensor valueIn(TensorSource& source, Write write, int index)
    {
        try {
            return source.value(write);
        } catch (const Error& error) {
            progress_[index].problem = error.what();
            return {};
        }
    }

    /// What both isolated runs go on with, in B's format.
    Tensor sharedValue(int index, int64_t occurrence)
    {
        const ComparisonRow& row = result_.rows[index];
        const Write write{row.id(), occurrence};
        if (const auto found = shared_.find(write); found != shared_.end()) {
            return found->second;
        }
        Tensor value = valueIn(dump_ ? plain_.b() : plain_.a(), write, index);
        const bool fitsB = !value || dump_ || value.type() == infoB(row).type || result_.b.numerics == Numerics::Real;
        if (value && (!fitsB || !storeAlike(result_.infoOf(row), infoB(row)))) {
            value = storedAs(result_.modelB(), row.idInB(), asA(row, value));
        }
        return shared_[write] = value;
    }

    Tensor sharedValueInA(Write write)
    {
        const int index = rowOfA_.at(write.tensor);
        const ComparisonRow& row = result_.rows[index];
        const Tensor value = sharedValue(index, write.occurrence);
        const TensorInfo& info = result_.infoOf(row);
        const auto canHold = [&](DataType type) {
            return type == info.type || (result_.a.numerics == Numerics::Real && standsForRealValues(info, type));
        };
        const bool fits = !value || (canHold(value.type()) && storeAlike(info, infoB(row)));
        return fits ? value : storedAs(*result_.a.model, row.id(), asB(row, value));
    }

    void measureInvocation(std::map<int, Difference>& outputs)
    {
        const bool isOnly = plain_.a().player().loaded().invocationCount() == 1;
        while (const std::optional<Write> write = plain_.a().nextWrite()) {
            const int index = rowOfA_.at(write->tensor);
            const Write inB{result_.rows[index].idInB(), write->occurrence};
            measure(index, *write, inB, outputs);
            shared_.erase(*write);
            for (RunPair* pair : {&plain_, &isolated_}) {
                pair->a().release(*write);
                pair->b().release(inB);
            }
            // What follows the last row need not even be able to run.
            if (isOnly && index + 1 == std::ssize(result_.rows) && write->tensor.subgraph == result_.a.subgraph) {
                break;
            }
        }
    }

    void measure(int index, Write inA, Write inB, std::map<int, Difference>& outputs)
    {
        ComparisonRow& row = result_.rows[index];
        RowProgress& progress = progress_[index];
        Tensor a = plain_.a().value(inA);
        const Tensor b = valueIn(plain_.b(), inB, index);
        Tensor aloneA = sharesOwnValues_ ? a : isolated_.a().value(inA);
        isIdenticalSoFar_ = isIdenticalSoFar_ && a && b && a == b;
        const Tensor aloneB = isIdenticalSoFar_ ? b : valueIn(isolated_.b(), inB, index);
        if (!a || !b) {
            progress.problem = !progress.problem.empty() ? progress.problem
                               : plain_.b().fault()      ? "B stops before it"
                                                         : "it does not run in B";
            return;
        }
        if (dump_ && b.rank() == 1 && b.count() > 0 && b.count() < a.count() && isNumeric(a.type()) &&
            bitsOf(a.type()) >= 8 && !infoB(row).quantization.isPerChannel()) {
            row.isPartial = true;
            a = headOf(a, b.count());
            aloneA = aloneA && aloneA.count() >= b.count() ? headOf(aloneA, b.count()) : Tensor();
        }
        row.isHalf = dump_ && holdsHalves(b) && !holdsHalves(a);
        if (a.count() != b.count()) {
            progress.problem = fmt::format("its shape is {} in A and {} in B", a.shape(), b.shape());
            result_.sizesDiffer = true;
            return;
        }
        progress.problem = a.count() == 0 ? "it has no elements" : progress.problem;
        row.total.add(asA(row, a), asB(row, b), cancel_);
        if (isIdenticalSoFar_) {
            row.own = row.total;
        } else if (aloneA && aloneB && aloneA.count() == aloneB.count()) {
            row.own.add(asA(row, aloneA), asB(row, aloneB), cancel_);
        }
        countLevels(row, asB(row, b), progress.levelSeen);
        if (progress.isOutput) {
            if (classes_ && row.subgraph == classes_->subgraph && (row.tensor == classes_->tensor || !sample_.classA) &&
                a.count() == result_.a.model->at(*classes_).shape.count()) {
                sample_.classA = predictedClass(*result_.a.model, row.id(), a);
                sample_.classB = predictedClass(result_.modelB(), row.idInB(), b);
            }
            Difference& sums = outputs[index];
            const Difference before = sums;
            sums.add(asA(row, a), asB(row, b), cancel_);
            if (request_.folder.empty() && request_.a.invocationCount() > 1) {
                progress.errors.emplace_back(plain_.a().player().invocation(),
                                             sums.nonFinite > before.nonFinite ? std::numeric_limits<double>::infinity()
                                                                               : sums.errorEnergy - before.errorEnergy);
            }
        }
    }

    /// Against the mean power, so that a quiet frame does not make its rounding look large.
    void traceOutputs()
    {
        std::vector<double>& lowest = result_.snrByInvocation;
        for (size_t i = 0; i < progress_.size(); ++i) {
            for (const auto& [invocation, error] : progress_[i].errors) {
                const double power = result_.rows[i].total.energyA / static_cast<double>(progress_[i].errors.size());
                lowest.resize(std::max<size_t>(lowest.size(), invocation + 1), std::numeric_limits<double>::infinity());
                lowest[invocation] =
                    error > 0 ? std::min(lowest[invocation], 10 * std::log10(power / error)) : lowest[invocation];
            }
        }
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

    void noteStop(const TensorSource& source, std::string_view side)
    {
        if (const std::optional<Fault> fault = source.fault(); fault && result_.stopMessage.empty()) {
            result_.stopMessage = fmt::format("{} stops early: {}", side, fault->message);
            result_.stoppedAtNull = fault->isNull;
        }
    }

    const ComparisonRequest& request_;
    const CancelFlag& cancel_;
    std::unique_ptr<TensorDump> dump_;
    Comparison result_;
    std::vector<RowProgress> progress_;
    RunPair plain_;
    RunPair isolated_;
    /// Then A's isolated run would only repeat its plain one.
    bool sharesOwnValues_ =
        !dump_ && result_.a.numerics != Numerics::Real && request_.a.scenario().engine.nodeNumerics.empty() &&
        std::ranges::all_of(result_.rows,
                            [this](const auto& row) { return storeAlike(result_.infoOf(row), infoB(row)); });
    /// While this holds, so would B's.
    bool isIdenticalSoFar_ = sharesOwnValues_;
    /// A's output of scores, if it has one.
    std::optional<TensorId> classes_ = classifierOutputOf(*result_.a.model, result_.a.subgraph);
    ComparedSample sample_;
    std::map<TensorId, int> rowOfA_;
    std::map<TensorId, int> rowOfB_;
    /// By A's write, until it is measured.
    std::map<Write, Tensor> shared_;
    /// The lowest SNR of a sample's outputs, and that sample.
    std::optional<std::pair<std::optional<double>, LoadedScenario>> worstSample_;
};

Comparison compareSamples(const ComparisonRequest& request, const CancelFlag& cancel, const DataSetProgress& progress)
{
    if (request.folder.empty()) {
        Comparer comparer(request, cancel);
        return comparer.finish({comparer.measureSample({})}, {});
    }
    std::deque<Comparer> comparers;
    while (std::ssize(comparers) < workersFor(request.a.scenario())) {
        comparers.emplace_back(request, cancel);
    }
    std::vector<ComparedSample> samples;
    std::vector<Path> used;
    const auto work = [&](int worker, const DataSetFile& file) {
        return [&, sample = comparers[worker].measureSample(file)] {
            samples.push_back(sample);
            used.push_back(file.path);
        };
    };
    const auto skip = [&](const DataSetFile& file, const std::string& problem) {
        samples.push_back({.name = file.name, .problem = problem, .subfolder = file.subfolder});
    };
    forEachInput(request.folder, static_cast<int>(comparers.size()), work, skip, cancel, progress);
    for (; comparers.size() > 1; comparers.pop_back()) {
        comparers.front().include(comparers.back());
    }
    return comparers.front().finish(std::move(samples), used);
}

/// Before a node of a dump is blamed, or its rounding left unnamed, A is run with the arithmetic of other runtimes.
void tryOtherNumerics(const ComparisonRequest& request, Comparison& comparison, const CancelFlag& cancel)
{
    const auto isExact = [](const Comparison& each) { return each.firstDivergence() == nullptr; };
    for (const Numerics numerics : {Numerics::Xnnpack, Numerics::Optimized, Numerics::Tflm, Numerics::Fp16}) {
        if (isExact(comparison) || numerics == request.a.scenario().engine.numerics) {
            continue;
        }
        Scenario scenario = request.a.scenario();
        scenario.engine.numerics = numerics;
        ComparisonRequest changed = request;
        changed.a = request.a.with(std::move(scenario));
        Comparison other = compareSamples(changed, cancel, {});
        // Half precision allows so much that it would excuse real faults in a dump of other numbers.
        const bool mayExcuse =
            numerics != Numerics::Fp16 || std::ranges::any_of(comparison.rows, &ComparisonRow::isHalf);
        if (other.stopMessage.empty() && (isExact(other) || (mayExcuse && comparison.suspect && !other.suspect))) {
            attributeToNumerics(comparison, numerics, isExact(other));
            return;
        }
        if (mayExcuse && other.stopMessage.empty() && comparison.suspect && other.suspect &&
            other.suspect->row > comparison.suspect->row) {
            other.verdict += fmt::format(" The nodes before it are explained by the numerics {}, which A has here.",
                                         toString(numerics));
            comparison = std::move(other);
        }
    }
}

} // namespace

ComparedSide sideOf(const Scenario& scenario)
{
    return {scenario.model, scenario.invocations.back().subgraph};
}

Comparison planComparison(const ComparisonRequest& request, const CancelFlag& cancel)
{
    return planOf(request, nullptr, cancel);
}

Comparison compare(const ComparisonRequest& request, const CancelFlag& cancel, const DataSetProgress& progress)
{
    require(!request.b.isDump() || (request.folder.empty() && request.a.invocationCount() == 1),
            "{} holds the tensors of one run, so it cannot be compared over {}", request.b.dumpPath,
            request.folder.empty() ? "several invocations" : "a folder of inputs");
    Comparison comparison = compareSamples(request, cancel, progress);
    if (request.b.isDump() && comparison.stopMessage.empty()) {
        tryOtherNumerics(request, comparison, cancel);
    }
    return comparison;
}

std::pair<RealNumbers, RealNumbers> valuesOfRow(const ComparisonRequest& request, const Comparison& comparison,
                                                const ComparisonRow& row, int64_t invocation, const CancelFlag& cancel)
{
    const std::unique_ptr<TensorDump> dump = dumpOf(request);
    RunPair pair(request, comparison, {&row, 1}, dump.get(), cancel);
    pair.begin(scenarioOfA(request, dump.get()));
    while (pair.a().player().invocation() < invocation && pair.advance()) {
    }
    const auto numbers = [](TensorSource& source, const Model& model, TensorId id) {
        const Tensor value = source.value({id});
        return value ? realNumbersOf(model, id, value) : RealNumbers();
    };
    return {numbers(pair.a(), *comparison.a.model, row.id()), numbers(pair.b(), comparison.modelB(), row.idInB())};
}

std::vector<Difference> errorByChannel(const ComparisonRequest& request, const Comparison& comparison,
                                       const ComparisonRow& row, const CancelFlag& cancel)
{
    const std::unique_ptr<TensorDump> dump = dumpOf(request);
    std::vector<Difference> channels;
    const auto work = [&](int, const DataSetFile& file) {
        std::vector<Difference> ofFile;
        RunPair pair(request, comparison, {&row, 1}, dump.get(), cancel);
        pair.begin(scenarioOfA(request, dump.get(), file.path));
        do {
            while (const std::optional<Write> inA = pair.a().nextWrite()) {
                const Write inB{row.idInB(), inA->occurrence};
                if (const Tensor a = pair.a().value(*inA), b = pair.b().value(inB); a && b) {
                    addByChannel(ofFile, realNumbersOf(*comparison.a.model, row.id(), a),
                                 realNumbersOf(comparison.modelB(), row.idInB(), b));
                }
                pair.a().release(*inA);
                pair.b().release(inB);
            }
        } while (pair.advance());
        return [&channels, ofFile] {
            channels.resize(std::max(channels.size(), ofFile.size()));
            for (size_t channel = 0; channel < ofFile.size(); ++channel) {
                channels[channel].include(ofFile[channel]);
            }
        };
    };
    if (request.folder.empty()) {
        work(0, {})();
    } else {
        forEachInput(request.folder, workersFor(request.a.scenario()), work, [](const auto&, const auto&) {}, cancel);
    }
    return channels;
}

Confusion confusionOf(const Comparison& comparison, std::optional<int64_t> ComparedSample::* answer,
                      const std::vector<std::string>& labels)
{
    const Model& model = *comparison.a.model;
    const std::optional<TensorId> scores = classifierOutputOf(model, comparison.a.subgraph);
    Confusion confusion(comparison.subfolders, labels, scores ? model.at(*scores).shape.count() : 0);
    for (const ComparedSample& sample : comparison.samples) {
        if (const std::optional<int64_t> predicted = sample.*answer) {
            confusion.add(sample.subfolder, *predicted);
        }
    }
    return confusion;
}

} // namespace tensorstep
