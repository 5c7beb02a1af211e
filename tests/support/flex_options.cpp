#include "tests/support/flex_options.h"

#include <flatbuffers/flexbuffers.h>
#include <protozero/pbf_writer.hpp>

namespace tensorstep::test {
namespace {

struct ValueWriter {
    protozero::pbf_writer& out;

    void operator()(const std::string& text) const { out.add_string(2, text); }
    void operator()(int64_t integer) const { out.add_int64(3, integer); }
    void operator()(float real) const { out.add_float(4, real); }
    void operator()(bool flag) const { out.add_bool(5, flag); }
    void operator()(DataType type) const { out.add_enum(6, static_cast<int32_t>(*tfTypeOf(type))); }
    void operator()(const std::vector<int64_t>& list) const
    {
        protozero::pbf_writer(out, 1).add_packed_int64(3, list.begin(), list.end());
    }

    void operator()(const PartialShape& shape) const
    {
        protozero::pbf_writer message(out, 7);
        message.add_bool(3, !shape.rankIsKnown);
        for (const int64_t extent : shape.extents) {
            protozero::pbf_writer(message, 2).add_int64(1, extent);
        }
    }
};

} // namespace

std::string serializedNodeDef(const std::string& op, const Attributes& attributes)
{
    std::string bytes;
    protozero::pbf_writer def(bytes);
    def.add_string(2, op);
    for (const auto& [name, value] : attributes) {
        protozero::pbf_writer entry(def, 5);
        entry.add_string(1, name);
        protozero::pbf_writer message(entry, 2);
        std::visit(ValueWriter{message}, value);
    }
    return bytes;
}

std::vector<uint8_t> flexOptions(const std::string& op, const std::string& nodeDef)
{
    flexbuffers::Builder builder;
    builder.Vector([&] {
        builder.String(op);
        builder.String(nodeDef);
    });
    builder.Finish();
    return builder.GetBuffer();
}

void addFlexOp(ModelBuilder& model, const std::string& op, const std::vector<int>& inputs,
               const std::vector<int>& outputs, const Attributes& attributes)
{
    model.customOp("Flex" + op, inputs, outputs, flexOptions(op, serializedNodeDef(op, attributes)));
}

ModelBuilder mixedFlexModel()
{
    ModelBuilder m;
    m.input({"a", DataType::Float32, {2, 2, 1}});
    m.input({"b", DataType::Float32, {2, 2, 1}});
    for (int tensor = 2; tensor < 10; ++tensor) {
        m.tensor({"t" + std::to_string(tensor), DataType::Float32, {2, 1}});
    }
    m.markOutput(9);
    const Attributes typed{{"T", DataType::Float32}};
    const Attributes halves{{"T", DataType::Float32}, {"num", 2}};
    addFlexOp(m, "Unpack", {0}, {2, 3}, halves);
    addFlexOp(m, "Unpack", {1}, {4, 5}, halves);
    addFlexOp(m, "Add", {2, 4}, {6}, typed);
    addFlexOp(m, "Add", {3, 5}, {7}, typed);
    m.op(Op::Mul, {6, 7}, {8});
    addFlexOp(m, "Identity", {8}, {9}, typed);
    return m;
}

} // namespace tensorstep::test
