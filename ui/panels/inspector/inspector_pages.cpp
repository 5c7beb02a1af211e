#include "ui/panels/inspector/inspector_pages.h"

#include "core/analysis/language/language_model.h"
#include "core/base/nested_text.h"
#include "core/base/text.h"
#include "core/flex/custom_options.h"
#include "core/model/compression.h"
#include "core/model/metadata.h"
#include "core/model/names.h"
#include "core/model/operator_description.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"
#include "ui/framework/session/run_to_value.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/source_text.h"
#include "ui/framework/widgets/text.h"

#include <QFileInfo>

namespace tensorstep::ui {
namespace {

/// A node may have thousands of operands, and a tensor thousands of readers.
constexpr int kListed = 64;
constexpr size_t kLongestValue = 400;

QString tr(const char* text)
{
    return QObject::tr(text);
}

QString title(const QString& plain, const QString& after = {})
{
    return "<p style=\"margin:0\"><span style=\"font-size:large; font-weight:600\">" + html::escape(plain) +
           "</span>&nbsp; " + after + "</p>";
}

QString paragraph(const QString& fragment)
{
    return "<p style=\"margin-top:3px; margin-bottom:0\">" + fragment + "</p>";
}

QString section(const QString& heading, const QString& rows)
{
    return rows.isEmpty() ? QString() : html::heading(heading) + html::table(rows);
}

QString textRow(const QString& name, std::string_view untrusted)
{
    const QString cut = untrusted.size() > kLongestValue ? "…" : "";
    return untrusted.empty() ? QString() : html::row(name, html::escape(untrusted.substr(0, kLongestValue)) + cut);
}

template <class Row>
QString listRows(int64_t count, const Row& rowAt)
{
    QString rows;
    for (int i = 0; i < std::min<int64_t>(count, kListed); ++i) {
        rows += rowAt(i);
    }
    return count > kListed ? rows + html::row("…", html::muted(tr("%1 more").arg(count - kListed))) : rows;
}

Shape currentShape(const Session& session, TensorId id)
{
    const Tensor value = session.snapshot()->computedValue(id);
    return value ? value.shape() : session.model()->at(id).shape;
}

QString nameParagraph(std::string_view untrusted)
{
    return untrusted.empty() ? QString() : paragraph(html::escape(untrusted.substr(0, kLongestValue)));
}

/// The real values of a tensor that has few, as edited; empty for any other.
QString fewValues(const Session& session, TensorId id)
{
    constexpr int64_t kMostValues = 8;
    const Model& model = *session.model();
    try {
        Tensor value = session.snapshot()->computedValue(id);
        if (!value && model.at(id).isConstant() && model.at(id).shape.count() <= kMostValues) {
            value = constantValue(model, id);
        }
        if (!value || !isNumeric(value.type()) || value.count() > kMostValues) {
            return {};
        }
        const Tensor real = RealMapping::ofValue(model, id, value).dequantize(value);
        return toText(nestedText(real.shape(), [&](int64_t i) {
            return isFloat(real.type()) ? toText(numberAt(real, i)).toStdString() : elementText(real, i);
        }));
    } catch (const Error&) {
        // The Values panel says why it cannot be read.
        return {};
    }
}

QString operand(const Session& session, TensorId id)
{
    if (id.tensor < 0) {
        return html::muted(tr("omitted"));
    }
    const TensorInfo& info = session.model()->at(id);
    const Shape shape = currentShape(session, id);
    // "int32 1" would read as a value.
    const QString type = shape.rank() == 1 ? toText(toString(info.type) + ", " + countOf(shape[0], "value"))
                                           : typeAndShape(info.type, shape);
    const QString values = fewValues(session, id);
    QString text = values.isEmpty() ? QString() : html::escape(values) + "<br>";
    text += html::link(id, "t" + QString::number(id.tensor) + " " + type);
    if (info.isConstant()) {
        text += " " + html::muted(tr("buffer %1").arg(info.buffer).replace(' ', QChar::Nbsp));
    }
    if (session.snapshot()->isEdited(id)) {
        text += " " + html::coloured(tr("edited"), theme().edited);
    }
    const Quantization& quantization = info.quantization;
    if (quantization.isPerChannel()) {
        text += "<br>" + html::muted(tr("%1 scales on axis %2").arg(quantization.scales.size()).arg(quantization.axis));
    } else if (quantization.scale() != 0) {
        text += "<br>" +
                html::muted(tr("scale %1, zero %2").arg(toText(quantization.scale())).arg(quantization.zeroPoint()));
    }
    return text;
}

QString stateText(const Snapshot& snapshot, NodeId id)
{
    const NodeState state = snapshot.stateOf(id);
    const std::array colours{theme().mutedText, theme().edited, theme().next,
                             theme().next,      theme().error,  theme().done};
    const QString text = html::coloured(stateName(state), colours[static_cast<size_t>(state)]);
    return snapshot.dependsOnSupplied(id) ? text + ", " + html::coloured(tr("from supplied values"), theme().edited)
                                          : text;
}

QString optionRows(const Model& model, NodeId id)
{
    QString rows;
    for (const Options::Field& field : model.at(id).options.fields()) {
        rows += isUnset(model.at(id), field) ? html::row(toText(field.name), html::muted(tr("not set")))
                                             : textRow(toText(field.name), toString(field));
    }
    const CustomOptionsView custom = describeCustomOptions(model, id);
    rows += listRows(std::ssize(custom.rows),
                     [&](int i) { return textRow(toText(custom.rows[i].name), custom.rows[i].value); });
    return custom.problem.empty()
               ? rows
               : rows + html::row(tr("damaged"), html::coloured(toText(custom.problem), theme().error));
}

QString kernelRows(const Session& session, NodeId id)
{
    const Support& support = session.support(id);
    QString runner = toText(toString(support.runner));
    if (support.runner == Runner::Native && session.engine().referenceKernels) {
        runner += tr(", reference");
    }
    return html::row(tr("version"), QString::number(session.model()->codeOf(id).version)) +
           textRow(tr("stock runtime"), toString(support.stock)) + html::row(tr("runs here on"), html::escape(runner));
}

template <class T>
QString firstNumbers(const std::vector<T>& numbers)
{
    constexpr size_t kShown = 6;
    QStringList texts;
    for (size_t i = 0; i < std::min(numbers.size(), kShown); ++i) {
        texts << QString::fromStdString(fmt::format("{}", numbers[i]));
    }
    return texts.join(", ") + (numbers.size() > kShown ? tr(", … (%1)").arg(numbers.size()) : QString());
}

QString quantizationRows(const Session& session, TensorId id)
{
    const TensorInfo& info = session.model()->at(id);
    const Quantization& quantization = info.quantization;
    if (quantization.isCustom) {
        return html::row(tr("quantization"), tr("custom, so the real values are not known"));
    }
    if (const std::optional<BlockQuantization>& blocks = quantization.blocks) {
        const auto parameters = [&](int tensor) {
            const TensorId other{id.subgraph, tensor};
            return operand(session, session.model()->contains(other) ? other : TensorId{id.subgraph, -1});
        };
        return html::row(tr("block size"), QString::number(blocks->blockSize)) +
               html::row(tr("scales"), parameters(blocks->scales)) +
               html::row(tr("zero points"), parameters(blocks->zeroPoints));
    }
    if (!quantization.isAffine()) {
        return {};
    }
    const QString rows = html::row(tr("scale"), firstNumbers(quantization.scales)) +
                         html::row(tr("zero point"), firstNumbers(quantization.zeroPoints));
    if (quantization.isPerChannel()) {
        return rows + html::row(tr("axis"), QString::number(quantization.axis));
    }
    const auto real = [&](int64_t stored) {
        return toText(quantization.scale() * (static_cast<double>(stored) - quantization.zeroPoint()));
    };
    const IntegerRange range = rangeOf(info.type);
    return isInteger(info.type) ? rows + html::row(tr("can hold"), tr("%1 to %2").arg(real(range.min), real(range.max)))
                                : rows;
}

QString storageRows(const TensorInfo& info)
{
    if (!info.isConstant()) {
        return html::row(tr("buffer index"), QString::number(info.buffer) + " " + html::muted(tr("no data")));
    }
    QString rows = html::row(tr("buffer index"), html::commandLink("bytes", QString::number(info.buffer))) +
                   textRow(tr("size"), formatBytes(std::ssize(info.data)) + (info.sparsity ? ", sparse" : ""));
    if (info.fileOffset >= 0) {
        rows += textRow(tr("file offset"), fmt::format("{0} (0x{0:x})", info.fileOffset));
    }
    if (info.compression) {
        rows += textRow(tr("compressed"), toString(*info.compression));
    }
    return rows + textRow(tr("missing"), info.missingData);
}

QString roleText(const Model& model, TensorId id)
{
    const Subgraph& subgraph = model.subgraphs[id.subgraph];
    QStringList roles;
    for (const auto& [ports, name] :
         {std::pair(&subgraph.inputs, tr("input %1")), std::pair(&subgraph.outputs, tr("output %1"))}) {
        if (const auto found = std::ranges::find(*ports, id.tensor); found != ports->end()) {
            roles << name.arg(found - ports->begin());
        }
    }
    if (model.at(id).isVariable || model.at(id).isConstant()) {
        roles << (model.at(id).isVariable ? tr("variable") : tr("constant"));
    }
    return roles.isEmpty() ? tr("computed") : roles.join(", ");
}

/// The way to the value, whose panels may be closed.
QString valueLinks(const Session& session, TensorId id)
{
    if (pendingProducer(session, id)) {
        return paragraph(html::muted(tr("Not computed yet.")) + " " +
                         html::commandLink(kRunThere, tr("Run until it is")));
    }
    return paragraph(QStringList{html::commandLink("image", tr("Image")), html::commandLink("values", tr("Values")),
                                 html::commandLink("histogram", tr("Histogram")),
                                 html::commandLink("bytes", tr("Bytes"))}
                         .join(" · "));
}

QString modelRows(const Model& model)
{
    int64_t operators = 0;
    for (const Subgraph& subgraph : model.subgraphs) {
        operators += std::ssize(subgraph.operators);
    }
    QString rows = textRow(tr("size"), formatBytes(std::ssize(model.bytes))) +
                   textRow(tr("holds"),
                           countOf(operators, "operator") + " in " + countOf(std::ssize(model.subgraphs), "subgraph")) +
                   textRow(tr("made by"), model.description) +
                   textRow(tr("needs runtime"), minimumRuntimeVersion(model));
    if (const auto& metadata = model.metadata) {
        rows += textRow(tr("name"), metadata->name) + textRow(tr("about"), metadata->description) +
                textRow(tr("author"), metadata->author) + textRow(tr("licence"), metadata->license);
    }
    return rows;
}

} // namespace

QString nodePage(const Session& session, NodeId id)
{
    const Model& model = *session.model();
    const Operator& op = model.at(id);
    const Snapshot& snapshot = *session.snapshot();
    const OperatorDescription description = descriptionOf(model.codeOf(id), op.options);
    QString page = title(nodeTitle(model, id), stateText(snapshot, id)) + nameParagraph(layerNameOf(model, id));
    if (!description.summary.empty()) {
        page += paragraph(html::muted(toText(description.summary)));
    }
    if (const Support& support = session.support(id); support.isNull()) {
        page += paragraph(html::coloured(tr("Null registration: %1.").arg(toText(support.reason)), theme().error) +
                          " " + html::commandLink("registrations", tr("What to do")));
    } else if (snapshot.stop.node == id && snapshot.stop.reason == StopReason::Error) {
        page += paragraph(html::coloured(toMessage(snapshot.stop.message), theme().error));
    }
    if (const std::optional<TensorId> shown = session.selection().tensor()) {
        page += valueLinks(session, *shown);
    }
    page +=
        section(tr("Inputs"), listRows(std::ssize(op.inputs), [&](int i) {
                    return html::row(toText(description.inputName(i)), operand(session, {id.subgraph, op.inputs[i]}));
                }));
    page +=
        section(tr("Outputs"), listRows(std::ssize(op.outputs), [&](int i) {
                    return html::row(toText(description.outputName(i)), operand(session, {id.subgraph, op.outputs[i]}));
                }));
    const std::vector<int> called = calledSubgraphs(model, op);
    page +=
        section(tr("Calls"), listRows(std::ssize(called), [&](int i) {
                    return html::row(tr("subgraph"), html::subgraphLink(called[i], subgraphTitle(model, called[i])));
                }));
    return page + section(tr("Options"), optionRows(model, id)) + section(tr("Kernel"), kernelRows(session, id));
}

QString tensorPage(const Session& session, TensorId id)
{
    const Model& model = *session.model();
    const TensorInfo& info = model.at(id);
    const Shape shape = currentShape(session, id);
    QString state = html::muted(roleText(model, id));
    if (session.snapshot()->isEdited(id) || session.snapshot()->execution.slot(id).dependsOnSupplied) {
        state += ", " + html::coloured(session.snapshot()->isEdited(id) ? tr("edited") : tr("from supplied values"),
                                       theme().edited);
    }
    QString facts = html::row(tr("tensor index"), QString::number(id.tensor)) +
                    textRow(tr("type"), toString(info.type)) + textRow(tr("shape"), toString(shape));
    if (shape != info.shape) {
        facts += textRow(tr("stored shape"), toString(info.shape));
    }
    if (!info.shapeSignature.empty() && info.shapeSignature != info.shape) {
        facts += textRow(tr("declared shape"), toCompactString(info.shapeSignature));
    }
    if (const QString values = fewValues(session, id); !values.isEmpty()) {
        facts += html::row(tr("values"), html::escape(values));
    }
    const std::string_view name = shownNameOf(model, id);
    if (name != info.name) {
        facts += textRow(tr("stored name"), info.name);
    }
    const auto nodeRow = [&](const QString& role, int node) {
        return html::row(role, html::link(NodeId{id.subgraph, node}, nodeTitle(model, {id.subgraph, node})));
    };
    const Links& links = session.links(id.subgraph);
    const std::span<const int> readers = links.consumers(id.tensor);
    const QString flow =
        (links.producer(id.tensor) >= 0 ? nodeRow(tr("written by"), links.producer(id.tensor)) : QString()) +
        listRows(std::ssize(readers), [&](int i) { return nodeRow(tr("read by"), readers[i]); });
    return title(tr("Tensor %1").arg(tensorNumber(id)), state) + nameParagraph(name) + valueLinks(session, id) +
           section(tr("Value"), facts + storageRows(info)) +
           section(tr("Quantization"), quantizationRows(session, id)) + section(tr("Nodes"), flow);
}

QString overviewPage(const Session& session, int subgraph)
{
    const Model& model = *session.model();
    const InputSources sources = session.inputSources(subgraph);
    const auto ports = [&](const std::vector<int>& tensors, bool haveSources) {
        return listRows(std::ssize(tensors), [&](int i) {
            const TensorId id{subgraph, tensors[i]};
            const QString source = haveSources ? "<br>" + html::muted(sourceTitle(sourceOf(sources, id.tensor))) +
                                                     " · " + html::commandLink("inputs", tr("Change"))
                                               : QString();
            return html::row(QString::number(i), html::escape(shownNameOf(model, id).substr(0, kLongestValue)) +
                                                     "<br>" + operand(session, id) + source);
        });
    };
    const QString signatures = listRows(std::ssize(model.signatures), [&](int i) {
        const Signature& signature = model.signatures[i];
        return html::row(toText(signature.key).left(40),
                         html::subgraphLink(signature.subgraph, subgraphTitle(model, signature.subgraph)));
    });
    const QString warnings =
        listRows(std::ssize(model.warnings), [&](int i) { return textRow("•", model.warnings[i]); });
    const QString generating = LanguageModel::resembles(model)
                                   ? paragraph(tr("This is a language model.") + " " +
                                               html::commandLink("generate", tr("Generate from a prompt")))
                                   : QString();
    const QString file = QFileInfo(model.path).fileName();
    return title(subgraph == 0 ? toText(file.toStdString()) : subgraphTitle(model, subgraph)) +
           paragraph(html::muted(tr("Select a node, an edge or a weight to inspect it."))) + generating +
           section(tr("Inputs"), ports(model.subgraphs[subgraph].inputs, subgraph == session.entry())) +
           section(tr("Outputs"), ports(model.subgraphs[subgraph].outputs, false)) +
           section(tr("Model"), modelRows(model)) + section(tr("Signatures"), signatures) +
           section(tr("Warnings"), warnings);
}

} // namespace tensorstep::ui
