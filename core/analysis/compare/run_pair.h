#pragma once

#include "core/analysis/compare/comparer.h"
#include "core/analysis/compare/lazy_run.h"
#include "core/analysis/compare/tensor_dump.h"
#include "core/base/path.h"

namespace tensorstep {

/// The request's scenario with a dump's inputs, and with `file`, if given, in the place of the sources that it fits.
LoadedScenario scenarioOfA(const ComparisonRequest& request, const TensorDump* dump, const Path& file = {});

/// Both sides of a comparison, taken through the invocations together on the same real inputs.
class RunPair {
public:
    struct Substitutes {
        LazyRun::Substitute inA;
        LazyRun::Substitute inB;
    };

    /// Keeps the values of `rows`. `dump` is B, if B is one. The arguments must outlive it.
    RunPair(const ComparisonRequest& request, const Comparison& plan, std::span<const ComparisonRow> rows,
            TensorDump* dump, const CancelFlag& cancel, Substitutes substitutes = {});

    LazyRun& a() { return a_; }
    TensorSource& b() { return dump_ != nullptr ? static_cast<TensorSource&>(*dump_) : *b_; }
    /// B is a model.
    const Player& playerOfB() const { return b_.value().player(); }
    /// Of the random inputs that were drawn from B's range.
    const std::set<std::string>& notices() const { return notices_; }

    /// Begins the first invocation. Each side feeds back its own outputs, unless both take the inputs of `leader`'s A.
    void begin(const LoadedScenario& scenario, RunPair* leader = nullptr);
    /// Ends this invocation and begins the next. Returns false after the last, and when a side stops.
    bool advance();

private:
    LoadedScenario scenarioOfB(const LoadedScenario& a) const;
    std::string feedKeyInB(const std::string& key) const;
    void beginBoth(const Origin& originA, const Origin& originB);
    InputsPtr inputsOfA(const Origin& origin);
    InputsPtr inputsOfB(const Origin& origin) const;

    const ComparisonRequest* request_;
    const Comparison* plan_;
    TensorDump* dump_;
    RunPair* leader_ = nullptr;
    LazyRun a_;
    std::optional<LazyRun> b_;
    std::set<std::string> notices_;
};

} // namespace tensorstep
