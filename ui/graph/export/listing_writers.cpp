// The formats that list nodes and edges: DOT and JSON.

#include "ui/graph/export/writers.h"

#include "core/base/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

using layout::BoxKind;

/// Printable text between double quotes, as both formats write it.
std::string escapeQuoted(std::string_view text)
{
    std::string escaped;
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') {
            escaped += '\\';
        }
        escaped += letter;
    }
    return escaped;
}

/// Graphviz also reads character entities in plain labels.
std::string escapeDot(std::string_view text)
{
    return QString::fromStdString(escapeQuoted(text)).replace('&', "&amp;").toStdString();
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
    if (std::ranges::count_if(before.graph.boxes, isOperator) == std::ssize(before.graph.boxOfNode)) {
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

std::string jsonNode(const Picture& picture, int box)
{
    const layout::Scene& scene = *picture.scene;
    const layout::Box& shown = scene.graph.boxes[box];
    const layout::Rect& rect = scene.rects[box];
    const std::string place =
        fmt::format(R"("x": {}, "y": {}, "width": {}, "height": {})", rect.left, rect.top, rect.width(), rect.height());
    if (shown.kind != BoxKind::Operator) {
        return fmt::format(R"({{"id": {}, "node": null, {}, "kind": "{}", "tensor": {}, "name": "{}"}})", box, place,
                           shown.kind == BoxKind::Input ? "input" : "output", shown.index,
                           escapeQuoted(printable(scene.subgraph().tensors[shown.index].name)));
    }
    const BoxStatus status = statusOf(scene, picture.decoration, box);
    const Overlay::Mark* mark = markOf(scene, picture.decoration, box);
    const std::string overlay =
        mark == nullptr ? "null"
                        : fmt::format(R"({{"color": "{}", "text": "{}"}})", mark->colour.name().toStdString(),
                                      escapeQuoted(printable(mark->text.toStdString())));
    return fmt::format(R"({{"id": {}, "node": {}, {}, "kind": "operator", "op": "{}", "state": "{}", "flex": {}, )"
                       R"("null_registration": {}, "overlay": {}}})",
                       box, shown.index, place,
                       escapeQuoted(scene.model->codeOf({scene.options.subgraph, shown.index}).name()),
                       nameOf(status.state), status.isFlex, status.isNull, overlay);
}

std::string jsonEdge(const layout::Scene& scene, const layout::Edge& edge)
{
    std::string points;
    for (const layout::Point point : scene.routes[edge.wire].points) {
        points += fmt::format("{}[{}, {}]", points.empty() ? "" : ", ", std::round(point.x * 1000) / 1000,
                              std::round(point.y * 1000) / 1000);
    }
    return fmt::format(R"({{"from": {}, "to": {}, "tensor": {}, "stub": {}, "points": [{}]}})", edge.from, edge.to,
                       edge.tensor, edge.isStub, points);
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
    file.write(fmt::format("{{\n\"subgraph\": {},\n\"width\": {},\n\"height\": {},\n\"nodes\": [",
                           scene.options.subgraph, scene.bounds.width(), scene.bounds.height()));
    const char* separator = "\n";
    for (int box = 0; box < std::ssize(scene.graph.boxes); ++box) {
        if (scene.graph.boxes[box].kind != BoxKind::Tag && plain.shows(box)) {
            file.write(std::exchange(separator, ",\n") + jsonNode(plain, box));
        }
    }
    file.write("\n],\n\"edges\": [");
    separator = "\n";
    for (const layout::Edge& edge : scene.graph.edges) {
        if (plain.shows(edge.from) && plain.shows(edge.to)) {
            file.write(std::exchange(separator, ",\n") + jsonEdge(scene, edge));
        }
    }
    file.write("\n]\n}\n");
}

} // namespace tensorstep::ui
