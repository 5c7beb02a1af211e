#include "app/commands/info_text.h"

#include "core/base/text.h"
#include "core/model/metadata.h"
#include "core/model/model_source.h"
#include "core/model/names.h"

#include <algorithm>
#include <functional>
#include <map>

namespace tensorstep::app {
namespace {

constexpr size_t kMostSubgraphs = 20;

void printFact(std::string_view label, std::string_view untrusted)
{
    if (!untrusted.empty()) {
        fmt::print("  {:<17} {}\n", label, printable(untrusted));
    }
}

void printSummary(const Model& model)
{
    int64_t operators = 0;
    int64_t tensors = 0;
    for (const Subgraph& subgraph : model.subgraphs) {
        operators += std::ssize(subgraph.operators);
        tensors += std::ssize(subgraph.tensors);
    }
    fmt::print("{}\n  {}: {}, {}, {}, {}\n", printable(model.path.string()), formatBytes(std::ssize(model.bytes)),
               countOf(std::ssize(model.subgraphs), "subgraph"), countOf(operators, "operator"),
               countOf(tensors, "tensor"), countOf(std::ssize(model.buffers), "buffer"));
    for (const std::string& wrapper : wrappersOf(model)) {
        printFact("inside", wrapper);
    }
    printFact("member", model.member);
    printFact("description", model.description);
    printFact("minimum runtime", minimumRuntimeVersion(model));
    if (const std::optional<ConversionMetadata> conversion = conversionMetadata(model)) {
        printFact("TensorFlow", conversion->tensorflowVersion);
        printFact("converted from", conversion->sourceKind != "NONE" ? conversion->sourceKind : "");
        for (const std::string& optimization : conversion->optimizations) {
            printFact("optimization", optimization);
        }
    }
}

std::string numbersText(const std::vector<float>& numbers)
{
    return toString(Options::Field{.value = std::vector<double>(numbers.begin(), numbers.end())});
}

void printPort(const Model& model, std::string_view role, TensorId id)
{
    const TensorInfo& info = model.at(id);
    const Quantization& quantization = info.quantization;
    const std::string_view name = signatureNameOf(model, id);
    const std::string stored = describe(id.tensor, info);
    fmt::print("  {:<7} {}: {} {}{}\n", role,
               name.empty() || name == info.name ? stored : fmt::format("{} ({})", quotedName(name), stored), info.type,
               toCompactString(info.shapeSignature.empty() ? info.shape : info.shapeSignature),
               quantization.scales.size() == 1
                   ? fmt::format(", scale {}, zero point {}", quantization.scale(), quantization.zeroPoint())
                   : "");
    const TensorMetadata* metadata = metadataOf(model, id);
    if (metadata == nullptr) {
        return;
    }
    const auto printNote = [](const std::string& note) { fmt::print("          {}\n", printable(note)); };
    if (!metadata->description.empty()) {
        printNote(metadata->description);
    }
    if (metadata->normalization) {
        printNote(fmt::format("normalized with mean {} and deviation {}", numbersText(metadata->normalization->mean),
                              numbersText(metadata->normalization->deviation)));
    }
    if (metadata->sampleRate != 0) {
        printNote(fmt::format("audio at {} Hz", metadata->sampleRate));
    }
    for (const AssociatedFile& file : metadata->files) {
        printNote("goes with " + file.name);
    }
}

void printSubgraphs(const Model& model)
{
    for (int index = 0; index < static_cast<int>(std::min(model.subgraphs.size(), kMostSubgraphs)); ++index) {
        const Subgraph& subgraph = model.subgraphs[index];
        fmt::print("\nSubgraph {}{}: {}, {}\n", index, subgraph.name.empty() ? "" : " " + quotedName(subgraph.name),
                   countOf(std::ssize(subgraph.operators), "operator"),
                   countOf(std::ssize(subgraph.tensors), "tensor"));
        for (const int tensor : subgraph.inputs) {
            printPort(model, "input", {index, tensor});
        }
        for (const int tensor : subgraph.outputs) {
            printPort(model, "output", {index, tensor});
        }
    }
    if (model.subgraphs.size() > kMostSubgraphs) {
        fmt::print("\n… and {} more; --json lists all subgraphs\n", model.subgraphs.size() - kMostSubgraphs);
    }
}

void printSignatures(const Model& model)
{
    for (const Signature& signature : model.signatures) {
        fmt::print("\nSignature {}: subgraph {}\n", quotedName(signature.key), signature.subgraph);
        for (const Signature::Port& port : signature.inputs) {
            fmt::print("  input   {} is tensor {}\n", quotedName(port.name), port.tensor);
        }
        for (const Signature::Port& port : signature.outputs) {
            fmt::print("  output  {} is tensor {}\n", quotedName(port.name), port.tensor);
        }
    }
}

void printMetadata(const Model& model)
{
    const std::vector<AppendedFile> files = appendedFiles(model);
    if (model.metadataEntries.empty() && files.empty()) {
        return;
    }
    fmt::print("\nMetadata\n");
    if (model.metadata) {
        printFact("name", model.metadata->name);
        printFact("description", model.metadata->description);
        printFact("version", model.metadata->version);
        printFact("author", model.metadata->author);
        printFact("license", model.metadata->license);
    }
    for (const MetadataEntry& entry : model.metadataEntries) {
        printFact("entry", fmt::format("{}: {} in buffer {}", entry.name,
                                       formatBytes(std::ssize(model.buffers[entry.buffer].data)), entry.buffer));
    }
    for (const AppendedFile& file : files) {
        printFact("appended file", fmt::format("{}: {}", file.name, formatBytes(file.size)));
    }
}

void printByteTotals(const ByteMap& bytes)
{
    std::multimap<int64_t, ByteCategory, std::greater<>> largestFirst;
    for (int category = 0; category < kByteCategoryCount; ++category) {
        if (bytes.totals()[category] > 0) {
            largestFirst.emplace(bytes.totals()[category], static_cast<ByteCategory>(category));
        }
    }
    fmt::print("\nWhere the bytes go\n");
    for (const auto& [size, category] : largestFirst) {
        fmt::print("  {:>10}  {:5.1f}%  {}\n", formatBytes(size),
                   100 * static_cast<double>(size) / static_cast<double>(bytes.size()), nameOf(category));
    }
}

} // namespace

std::vector<std::pair<std::string, int64_t>> operatorCounts(const Model& model)
{
    std::vector<int64_t> uses(model.operatorCodes.size());
    for (const Subgraph& subgraph : model.subgraphs) {
        for (const Operator& op : subgraph.operators) {
            ++uses[op.code];
        }
    }
    std::map<std::string, int64_t> byName;
    for (size_t code = 0; code < uses.size(); ++code) {
        if (uses[code] > 0) {
            byName[model.operatorCodes[code].name()] += uses[code];
        }
    }
    std::vector<std::pair<std::string, int64_t>> counts(byName.begin(), byName.end());
    std::ranges::stable_sort(counts, std::greater(), &std::pair<std::string, int64_t>::second);
    return counts;
}

void printInfoText(const Model& model, const ByteMap& bytes)
{
    printSummary(model);
    printSubgraphs(model);
    printSignatures(model);
    fmt::print("\nOperators\n");
    for (const auto& [name, count] : operatorCounts(model)) {
        fmt::print("  {:>7}  {}\n", formatCount(count), name);
    }
    printMetadata(model);
    printByteTotals(bytes);
    if (const std::vector<std::string> members = membersOf(model); members.size() > 1) {
        fmt::print("\n");
        printMembers(members);
    }
}

void printMembers(const std::vector<std::string>& names)
{
    fmt::print("The file holds {}; choose with --member NAME\n", countOf(std::ssize(names), "model"));
    for (const std::string& name : names) {
        fmt::print("  {}\n", printable(name));
    }
}

} // namespace tensorstep::app
