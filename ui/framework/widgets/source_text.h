#pragma once

#include "core/io/input_source.h"

#include <QStringList>

namespace tensorstep::ui {

/// The kinds that a user can choose, in the order of InputSource::Kind.
QStringList sourceKindTitles();
/// An input's source, which is random when it has none.
const InputSource& sourceOf(const InputSources& sources, int tensor);
/// Its file's name, or else its kind.
QString sourceTitle(const InputSource& source);

} // namespace tensorstep::ui
