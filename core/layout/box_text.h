#pragma once

#include "core/layout/display_graph.h"
#include "core/layout/geometry.h"

#include <array>

namespace tensorstep::layout {

// The inside of a box, which layout and painting must agree on.
constexpr double kTitleHeight = 26;
constexpr double kRowHeight = 15;
/// Above the first row, and below the last.
constexpr double kRowsPadding = 4;
constexpr double kSidePadding = 10;
constexpr double kWordGap = 8;
constexpr double kChipPadding = 5;
constexpr double kLabelHeight = 14;

/// The advances of a font's characters, so that text can be measured on any thread and without Qt.
struct GlyphWidths {
    explicit GlyphWidths(float typical) : other(typical * 1.7F) { ascii.fill(typical); }
    double widthOf(std::string_view text) const;

    std::array<float, 128> ascii{};
    float other;
};

struct TextWidths {
    GlyphWidths title{8};
    GlyphWidths small{6};
};

/// What a box shows besides its operator and number.
struct BoxDetails {
    bool names = false;
    bool options = false;
    bool weights = true;
    bool operator==(const BoxDetails&) const = default;
};

/// All text is printable, and short.
struct BoxText {
    struct Row {
        std::string label;
        std::string value;
        /// The constant that the row stands for, or the subgraph that it leads into; otherwise -1.
        int tensor = -1;
        int subgraph = -1;
        /// Whether the value is the constant's elements in the file, rather than its shape.
        bool hasElements = false;
    };

    std::string title;
    /// A fused activation.
    std::string chip;
    /// Dim, at the right of the title: "#12".
    std::string corner;
    std::vector<Row> rows;
};

struct BoxWriter {
    BoxText textOf(int box) const;

    const Model& model;
    int subgraph;
    const DisplayGraph& graph;
    const Grouping& grouping;
    BoxDetails details;
    Outline outline{grouping, static_cast<int>(grouping.groupOf.size())};
};

Size sizeOf(BoxKind kind, const BoxText& text, const TextWidths& widths);
/// Where row `row` lies in a box.
Rect rowRect(const Rect& box, int row);

/// The shape as written on edges, with "?" for what can be resized.
std::string shapeLabel(const TensorInfo& info);
/// At most `characters` long, with an ellipsis for the start, which is the least telling part of a path.
std::string shortened(std::string text, size_t characters);

} // namespace tensorstep::layout
