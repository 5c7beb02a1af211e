#include "tests/fuzz/targets.h"

#include "core/debug/condition.h"
#include "core/debug/workspace.h"
#include "core/flex/proto/node_def.h"
#include "core/io/labels.h"
#include "core/io/npy.h"
#include "core/io/number_table.h"
#include "core/io/text_encoding.h"
#include "core/model/containers/container.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"

#include <array>
#include <bit>
#include <limits>

namespace tensorstep::fuzz {
namespace {

/// Has the tensors and nodes that the saved workspaces of the tests name.
const Model& chainModel()
{
    static const std::array<uint8_t, 12> kOffsets{};
    static const Model kModel = [] {
        Model model{.path = "chain.tflite", .operatorCodes = {{Op::Add}, {Op::Sqrt}, {Op::Mul}}};
        Subgraph& graph = model.subgraphs.emplace_back(Subgraph{.inputs = {0}, .outputs = {4}});
        for (const char* name : {"x", "offsets", "sum", "root", "y"}) {
            graph.tensors.push_back({.name = name, .shape = {3}});
        }
        graph.tensors[1].data = kOffsets;
        graph.operators = {{0, {0, 1}, {2}}, {1, {2}, {3}}, {2, {3, 3}, {4}}};
        return model;
    }();
    return kModel;
}

void readNodeDef(ByteSpan bytes)
{
    decodeFlexBufferMap(bytes);
    for (const Attribute& attribute : decodeNodeDef(bytes).attributes) {
        toString(attribute);
    }
}

void readCArray(ByteSpan bytes)
{
    DecodedBytes decoded;
    require(readCArrays(bytes, decoded).has_value(), "the text has no model");
}

void readContainer(ByteSpan bytes)
{
    const auto open = [&](const std::string& member) {
        openModelFromMemory({bytes.begin(), bytes.end()}, "container", {.member = member});
    };
    try {
        open({});
    } catch (const MemberRequired& choice) {
        open(choice.members.back());
    }
}

void readArray(ByteSpan bytes)
{
    const Tensor value = parseNpy(bytes);
    if (value.count() > 0) {
        elementText(value, value.count() - 1);
    }
    if (Tensor again; !succeeds([&] {
            const NpyEncoding encoding = encodeNpy(value);
            again = parseNpy(asBytes(encoding.header + std::string(asText(encoding.data.bytes()))));
        }) || again.shape() != value.shape()) {
        throw std::logic_error("an array that was read does not survive saving");
    }
}

void readCsv(ByteSpan bytes)
{
    succeeds([&] { parseLabels(asText(bytes)); });
    const std::string text = decodeText(asText(bytes));
    std::vector<std::string> notices;
    succeeds([&] { parseNumberTable(text, 6, CountOf::FixedTensor, notices); });
    parseNumberTable(text, 4, CountOf::EachRow, notices);
}

void readCondition(ByteSpan bytes)
{
    const Condition condition = Condition::parse(asText(bytes));
    condition.test(chainModel(), {}, Tensor::of<float>({3}, {0, -2, 7}));
    condition.test(chainModel(), {}, Tensor::of<float>({2}, {std::numeric_limits<float>::infinity(), 1}));
}

void readWorkspace(ByteSpan bytes)
{
    const WorkspaceFile file(std::string(asText(bytes)), "/folder/saved.tensorstep");
    // The saved workspaces have the second hash, so both a changed model and the same one are tried.
    for (const std::string hash : {"changed", "farmhash64:0000000000000001"}) {
        workspaceText(file.fitTo(ModelPtr(ModelPtr(), &chainModel()), hash).workspace, hash, "/folder");
    }
}

uint64_t replacementFor(uint64_t old, std::mt19937_64& random)
{
    using Float = std::numeric_limits<float>;
    constexpr std::array<int64_t, 14> kEdges{-1,    -2,        31,        32,        64,        127,       255,
                                             65536, 1LL << 20, 1LL << 30, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    constexpr std::array kReals{
        Float::quiet_NaN(), Float::infinity(), Float::max(), Float::denorm_min(), -1.0F, 1e-20F, 1e9F};
    switch (random() % 6) {
    case 0: return random() % 5;
    case 1: return old + 1;
    case 2: return old - 1;
    case 3: return random() % 24;
    case 4: return kEdges[random() % kEdges.size()];
    default: return std::bit_cast<uint32_t>(kReals[random() % kReals.size()]);
    }
}

} // namespace

std::span<const Target> targets()
{
    static constexpr std::array<Target, 8> kTargets{{{"model", exerciseModel, mutateModel},
                                                     {"node_def", readNodeDef, mutateNumbers},
                                                     {"c_array", readCArray},
                                                     {"container", readContainer, mutateNumbers},
                                                     {"npy", readArray},
                                                     {"csv", readCsv},
                                                     {"condition", readCondition},
                                                     {"workspace", readWorkspace}}};
    return kTargets;
}

void mutateNumbers(std::span<uint8_t> bytes, std::mt19937_64& random)
{
    constexpr std::array<size_t, 6> kWidths{1, 1, 4, 4, 4, 8};
    for (uint64_t left = 1 + random() % 2; left > 0; --left) {
        if (const size_t width = std::bit_floor(std::min(kWidths[random() % kWidths.size()], bytes.size()));
            width > 0) {
            uint8_t* place = &bytes[random() % (bytes.size() / width) * width];
            uint64_t number = 0;
            std::memcpy(&number, place, width);
            number = replacementFor(number, random);
            std::memcpy(place, &number, width);
        }
    }
}

} // namespace tensorstep::fuzz
