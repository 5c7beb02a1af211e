#include "app/cli/arguments.h"
#include "app/commands/commands.h"
#include "core/io/json_stream.h"
#include "core/model/flat/table.h"

namespace tensorstep::app {
namespace {

class Dumper {
public:
    Dumper(const Model& model, bool withBuffers) : model_(&model), withBuffers_(withBuffers) {}

    void write(const flat::Table& table)
    {
        if (!table) {
            json_.raw("null");
            return;
        }
        json_.beginObject();
        if (table.type().name == "Operator") {
            json_.key("op");
            json_.text(model_->operatorCodes.at(table.integer("opcode_index")).name());
        }
        for (const flat::Field& field : table.type().fields) {
            if (withBuffers_ || table.type().name != "Buffer" || field.name != "data") {
                json_.key(field.name);
                write(table, field);
            }
        }
        json_.end();
    }

private:
    void write(const flat::Table& table, const flat::Field& field)
    {
        if (field.isVector || field.kind == flat::Kind::String) {
            write(table.vector(field), field);
        } else if (field.kind == flat::Kind::Float) {
            json_.real(static_cast<float>(table.real(field)));
        } else if (field.isScalar()) {
            writeInteger(table.integer(field), field.kind);
        } else {
            write(table.table(field));
        }
    }

    void write(const flat::Vector& vector, const flat::Field& field)
    {
        if (!vector) {
            json_.raw("null");
            return;
        }
        if (!field.isVector) {
            json_.text(asText(vector.bytes()));
            return;
        }
        json_.beginArray(field.holdsScalars());
        for (int64_t i = 0; i < vector.size(); ++i) {
            if (field.kind == flat::Kind::Table) {
                write(vector.table(i));
            } else if (field.kind == flat::Kind::Float) {
                json_.real(static_cast<float>(vector.real(i)));
            } else {
                writeInteger(vector.integer(i), field.kind);
            }
        }
        json_.end();
    }

    void writeInteger(int64_t value, flat::Kind kind)
    {
        if (kind == flat::Kind::Bool) {
            json_.raw(value != 0 ? "true" : "false");
        } else if (kind == flat::Kind::Unsigned) {
            json_.raw(std::to_string(static_cast<uint64_t>(value)));
        } else {
            json_.integer(value);
        }
    }

    const Model* model_;
    bool withBuffers_;
    JsonStream json_;
};

class DumpCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"dump",
                "Print the whole file as JSON, by the schema's field names",
                {"tensorstep dump model.tflite | jq '.subgraphs[0].operators[] | {op, inputs, outputs}'",
                 "tensorstep dump model.tflite --buffers > model.json"}};
    }

    void declare(Parser& parser) override
    {
        model_.declare(parser);
        parser.flag("--buffers", withBuffers_, "Include the data of each buffer");
        parser.flag("--json", json_, "Has no effect: the output is always JSON");
    }

    ExitCode run() override
    {
        const ModelPtr model = model_.open();
        Dumper(*model, withBuffers_).write(flat::Table::root(model->bytes, flat::modelType()));
        return ExitCode::Done;
    }

private:
    ModelArguments model_;
    bool withBuffers_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeDumpCommand()
{
    return std::make_unique<DumpCommand>();
}

} // namespace tensorstep::app
