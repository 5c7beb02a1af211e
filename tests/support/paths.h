#pragma once

#include <QString>

namespace tensorstep::test {

/// A file of the checkout, such as "resources/samples/shapes_int8.tflite".
QString sourcePath(const QString& relative);
/// A file of the build, such as "tensorstep".
QString buildPath(const QString& relative);

} // namespace tensorstep::test
