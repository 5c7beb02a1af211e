#pragma once

// Names from a model reach the screen only through these, so that they stay text.

#include "core/model/model.h"

#include <QString>

class QColor;

namespace tensorstep::ui {

/// Untrusted bytes as one printable line, for item views and painters. Not for a QLabel that guesses its format.
QString toText(std::string_view untrusted);
/// A message from the core, keeping its line breaks.
QString toMessage(std::string_view message);
QString capitalized(const QString& text);
/// With a capital and a full stop; empty for none.
QString asSentence(const QString& text);
/// `toMessage`, as a sentence.
QString toSentence(std::string_view message);
/// Plain text as a tooltip, which would otherwise be read as HTML when it looks like some.
QString toolTip(const QString& plain);
/// Plain text for a menu entry, tab or button, where `&` would mark a shortcut.
QString toMenuText(const QString& plain);

/// "#12 CONV_2D", or "2:#12 CONV_2D" outside the first subgraph.
QString nodeTitle(const Model& model, NodeId id);
/// "t7", or "2:t7" outside the first subgraph.
QString tensorNumber(TensorId id);
/// "0 main"
QString subgraphTitle(const Model& model, int subgraph);
/// "int8 1×224×224×3"
QString typeAndShape(DataType type, const Shape& shape);
/// Six significant digits, whatever the locale.
QString toText(double number);

/// Fragments of rich text for a DetailsView. Arguments named `plain` are escaped; the others are HTML already.
namespace html {

QString escape(const QString& plain);
QString escape(std::string_view untrusted);
QString muted(const QString& plain);
QString coloured(const QString& plain, const QColor& colour);
QString heading(const QString& plain);
QString link(NodeId id, const QString& plain);
QString link(TensorId id, const QString& plain, std::optional<int64_t> element = {});
QString subgraphLink(int subgraph, const QString& plain);
/// Emits DetailsView::commandActivated.
QString commandLink(const QString& command, const QString& plain);
QString row(const QString& plainName, const QString& value);
QString table(const QString& rows);

} // namespace html
} // namespace tensorstep::ui
