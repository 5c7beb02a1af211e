#pragma once

// The window holds paths as Qt does, and the core as Path.

#include "core/base/path.h"

#include <QString>

namespace tensorstep::ui {

inline Path toPath(const QString& path)
{
    return path.toStdString();
}

inline QString fromPath(const Path& path)
{
    return QString::fromStdString(path.string());
}

} // namespace tensorstep::ui
