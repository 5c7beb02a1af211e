// The formats that list nodes and edges: DOT and JSON.

#include "ui/graph/export/writers.h"

#include "core/base/text.h"
#include "core/io/json_stream.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

using layout::BoxKind;

/// Printable text between double quotes. Graphviz also reads character entities in plain labels.
std::string escapeDot(std::string_view text)
{
    QString escaped = QString::fromUtf8(text);
    return escaped.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").toStdString();
}

std::vector<std::string> statusWords(const Picture& picture, int box)
{
    const BoxStatus status = statusOf(*picture.scene, picture.decoration, box);
    std::vector<std::string> words;
    const auto add = [&](bool isSet, std::string_view word) {
        if (isSet) {
            words.emplace_back(word);
        }
    };
    add(status.state != NodeState::NotRun, nameOf(status.state));
    add(status.hasBreakpoint, "breakpoint");
    add(status.isFlex, "Flex");
    add(status.isNull, "null");
    add(status.dependsOnSupplied, "supplied");
    return words;
}

std::string dotNode(const Picture& picture, int box)
{
    const layout::BoxText& text = picture.scene->texts[box];
    std::string label = escapeDot(text.title + (text.chip.empty() ? "" : " + " + text.chip) + "  " + text.corner);
    for (const layout::BoxText::Row& row : text.rows) {
        label += "\\n" + escapeDot(row.label + "  " + row.value);
    }
    for (const std::string& word : statusWords(picture, box)) {
        label += "\\n[" + word + "]";
    }
    const Overlay::Mark* mark = markOf(*picture.scene, picture.decoration, box);
    if (mark != nullptr && !mark->text.isEmpty()) {
        label += "\\n" + escapeDot(mark->text.toStdString());
    }
    const QColor fill = mix(Qt::white, mark != nullptr ? mark->colour : QColor(Qt::gray), 0.25);
    return fmt::format("  n{} [label=\"{}\", fillcolor=\"{}\"{}];\n", box, label, fill.name().toStdString(),
                       picture.scene->graph.nodesOfBox[box].empty() ? ", shape=ellipse" : "");
}

/// The same nodes, each in a box of its own.
Picture ungrouped(const Picture& picture, const CancelFlag& cancel)
{
    const layout::Scene& before = *picture.scene;
    const auto isOperator = [](const layout::Box& box) { return box.kind == BoxKind::Operator; };
    if (before.regions.empty() &&
        std::ranges::count_if(before.graph.boxes, isOperator) == std::ssize(before.graph.boxOfNode)) {
        return picture;
    }
    layout::SceneOptions options = before.options;
    options.grouping = {};
    options.foldConstants = false;
    Picture plain = Picture::whole(layout::buildScene(before.model, options, cancel), picture.decoration);
    // Inputs and outputs keep their order, whatever lies between them.
    std::vector<bool> portIsShown;
    for (int box = 0; box < std::ssize(before.graph.boxes); ++box) {
        if (before.graph.nodesOfBox[box].empty()) {
            portIsShown.push_back(picture.shows(box));
        }
    }
    plain.decoration.included.clear();
    size_t port = 0;
    for (const layout::Box& box : plain.scene->graph.boxes) {
        plain.decoration.included.push_back(isOperator(box) ? picture.shows(before.graph.boxOfNode[box.index])
                                                            : box.kind != BoxKind::Tag && portIsShown[port++]);
    }
    return plain;
}

void writeOperatorFields(JsonStream& json, const Picture& picture, int box)
{
    const layout::Scene& scene = *picture.scene;
    const BoxStatus status = statusOf(scene, picture.decoration, box);
    json.field("kind", "operator");
    json.field("op", scene.model->codeOf({scene.options.subgraph, scene.graph.boxes[box].index}).name());
    json.field("state", nameOf(status.state));
    json.field("flex", status.isFlex);
    json.field("null_registration", status.isNull);
    if (const Overlay::Mark* mark = markOf(scene, picture.decoration, box)) {
        json.key("overlay");
        json.beginObject();
        json.field("color", mark->colour.name().toStdString());
        json.field("text", printable(mark->text.toStdString()));
        json.end();
    } else {
        json.field("overlay", nullptr);
    }
}

void writeNode(JsonStream& json, const Picture& picture, int box)
{
    const layout::Box& shown = picture.scene->graph.boxes[box];
    const layout::Rect& rect = picture.scene->rects[box];
    json.beginObject(true);
    json.field("id", box);
    json.field("x", rect.left);
    json.field("y", rect.top);
    json.field("width", rect.width());
    json.field("height", rect.height());
    if (shown.kind == BoxKind::Operator) {
        json.field("node", shown.index);
        writeOperatorFields(json, picture, box);
    } else {
        json.field("node", nullptr);
        json.field("kind", shown.kind == BoxKind::Input ? "input" : "output");
        json.field("tensor", shown.index);
        json.field("name", printable(picture.scene->subgraph().tensors[shown.index].name));
    }
    json.end();
}

void writeEdge(JsonStream& json, const layout::Scene& scene, const layout::Edge& edge)
{
    json.beginObject(true);
    json.field("from", edge.from);
    json.field("to", edge.to);
    json.field("tensor", edge.tensor);
    json.field("stub", edge.isStub);
    json.key("points");
    json.beginArray(true);
    for (const layout::Point point : scene.routes[edge.wire].points) {
        json.beginArray(true);
        json.number(std::round(point.x * 1000) / 1000);
        json.number(std::round(point.y * 1000) / 1000);
        json.end();
    }
    json.end();
    json.end();
}

} // namespace

void writeDot(const Picture& picture, AtomicFile& file)
{
    const layout::Scene& scene = *picture.scene;
    file.write(fmt::format("digraph model {{\n  rankdir={};\n"
                           "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=10];\n"
                           "  edge [fontname=\"sans-serif\", fontsize=9];\n",
                           scene.options.direction == layout::Direction::Down ? "TB" : "LR"));
    for (int box = 0; box < std::ssize(scene.graph.boxes); ++box) {
        if (scene.graph.boxes[box].kind != BoxKind::Tag && picture.shows(box)) {
            file.write(dotNode(picture, box));
        }
    }
    for (const layout::Edge& edge : scene.graph.edges) {
        if (picture.shows(edge.from) && picture.shows(edge.to)) {
            file.write(fmt::format("  n{} -> n{} [label=\" {}\"{}];\n", edge.from, edge.to,
                                   currentShapeLabel(scene, picture.decoration, edge.tensor),
                                   edge.isStub ? ", style=dashed" : ""));
        }
    }
    file.write("}\n");
}

void writeJson(const Picture& picture, AtomicFile& file, const CancelFlag& cancel)
{
    const Picture plain = ungrouped(picture, cancel);
    const layout::Scene& scene = *plain.scene;
    JsonStream json(file);
    json.beginObject();
    json.field("subgraph", scene.options.subgraph);
    json.field("width", scene.bounds.width());
    json.field("height", scene.bounds.height());
    json.key("nodes");
    json.beginArray(false);
    for (int box = 0; box < std::ssize(scene.graph.boxes); ++box) {
        if (scene.graph.boxes[box].kind != BoxKind::Tag && plain.shows(box)) {
            writeNode(json, plain, box);
        }
    }
    json.end();
    json.key("edges");
    json.beginArray(false);
    for (const layout::Edge& edge : scene.graph.edges) {
        if (plain.shows(edge.from) && plain.shows(edge.to)) {
            writeEdge(json, scene, edge);
        }
    }
    json.end();
    json.end();
}

} // namespace tensorstep::ui
