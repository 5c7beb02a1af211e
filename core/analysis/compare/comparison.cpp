#include "core/analysis/compare/comparison.h"

#include "core/base/parsing.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/io/csv.h"
#include "core/io/npz.h"

#include <filesystem>

namespace tensorstep {
namespace {

template <class Predicate>
const ComparisonRow* firstRow(const std::vector<ComparisonRow>& rows, Predicate predicate)
{
    const auto found = std::ranges::find_if(rows, predicate);
    return found == rows.end() ? nullptr : &*found;
}

} // namespace

double ComparisonRow::saturatedShare() const
{
    return total.isMeasured() ? static_cast<double>(saturated) / static_cast<double>(total.count) : 0;
}

bool ComparisonRow::isRounding(const Difference& difference) const
{
    // Summing thousands of floats in another order moves the result by about this share of the largest value.
    constexpr double kFloatRounding = 1e-4;
    return difference.maxAbs() <= (step > 0 ? 1.01 * step : kFloatRounding * difference.rangeA.magnitude());
}

std::string Comparison::operatorOf(const ComparisonRow& row) const
{
    return row.node < 0 ? "input" : a.model->codeOf(*row.nodeId()).name();
}

std::string Comparison::placeOf(const ComparisonRow& row) const
{
    const NodeId id{row.subgraph, row.node};
    return row.node < 0 ? "input " + describe(row.tensor, infoOf(row)) : describe(id, a.model->codeOf(id));
}

std::optional<double> Comparison::agreement() const
{
    const auto answered = std::ranges::count_if(samples, [](const auto& each) { return each.classA && each.classB; });
    const auto flipped = std::ranges::count_if(samples, &ComparedSample::isFlipped);
    return answered > 0 ? std::optional(static_cast<double>(answered - flipped) / static_cast<double>(answered))
                        : std::nullopt;
}

const ComparisonRow* Comparison::worstRow() const
{
    const auto worst = std::ranges::min_element(rows, {}, [](const ComparisonRow& row) { return row.total.snrDb(); });
    return worst == rows.end() ? nullptr : &*worst;
}

const ComparisonRow* Comparison::firstBelow(double snrDb) const
{
    return firstRow(rows, [&](const ComparisonRow& row) { return row.total.snrDb() < snrDb; });
}

const ComparisonRow* Comparison::firstDivergence() const
{
    const ComparisonRow* found = firstRow(rows, [](const ComparisonRow& row) { return row.faulty; });
    if (found == nullptr) {
        found = firstRow(rows, [](const ComparisonRow& row) { return !row.isRounding(row.total); });
    }
    return found != nullptr ? found : firstBelow(std::numeric_limits<double>::infinity());
}

int counterpartSubgraph(const ComparedSide& a, const Model& b)
{
    for (const Signature& signature : a.model->signatures) {
        const auto found = std::ranges::find(b.signatures, signature.key, &Signature::key);
        if (signature.subgraph == a.subgraph && found != b.signatures.end()) {
            return found->subgraph;
        }
    }
    require(a.subgraph < std::ssize(b.subgraphs), "{} has no subgraph {} to compare with", b.path, a.subgraph);
    return a.subgraph;
}

ComparedSide openOtherSide(const ComparedSide& a, const Path& path, const OpenOptions& options)
{
    if (path.empty()) {
        return a;
    }
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
        return {.dumpPath = path};
    }
    // By name, because containers of models are ZIP files too.
    if (lowerCase(path.extension().string()) == ".npz") {
        require(!NpzReader(path).names().empty(), "{} holds no arrays", path);
        return {.dumpPath = path};
    }
    const ModelPtr model = openModel(path, options);
    return {model, counterpartSubgraph(a, *model)};
}

std::string toCsv(const Comparison& comparison)
{
    const auto index = [](int value) { return value < 0 ? std::string() : std::to_string(value); };
    std::string csv = "node,op,tensor,name,node_b,tensor_b,snr_db,own_snr_db,cosine,max_abs,saturated_share,"
                      "levels_used,suspect,subgraph\n";
    for (int i = 0; i < std::ssize(comparison.rows); ++i) {
        const ComparisonRow& row = comparison.rows[i];
        csv +=
            fmt::format("{},{},{},{},{},{},{:.6g},{},{:.9g},{:.9g},{:.6g},{},{},{}\n", index(row.node),
                        csvCell(comparison.operatorOf(row)), row.tensor, csvCell(comparison.infoOf(row).name),
                        index(row.nodeB), index(comparison.b.isDump() ? -1 : row.tensorB), row.total.snrDb(),
                        row.own.isMeasured() ? fmt::format("{:.6g}", row.own.snrDb()) : "", row.total.cosine(),
                        row.total.maxAbs(), row.saturatedShare(), row.levels > 0 ? std::to_string(row.levelsUsed) : "",
                        comparison.suspect && comparison.suspect->row == i ? 1 : 0, row.subgraph);
    }
    return csv;
}

} // namespace tensorstep
