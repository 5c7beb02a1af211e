#pragma once

#include "tests/support/model_builder.h"

#include <QImage>

namespace tensorstep::test {

/// Takes an 8×8 image, and gives fixed outputs, which must not be negative.
inline ModelBuilder visionModel(const std::vector<Tensor>& outputs)
{
    ModelBuilder m;
    m.input({"image", DataType::UInt8, {1, 8, 8, 3}});
    for (const Tensor& value : outputs) {
        m.op(Op::Abs, {m.constant("fixed", value)}, {m.output({"out", value.type(), value.shape()})});
    }
    return m;
}

/// Finds class 1 in the middle of the left half with `score`, and class 0 everywhere with 0.25.
inline ModelBuilder detectorModel(float score = 0.75)
{
    return visionModel({Tensor::of<float>({1, 2, 4}, {0, 0, 1, 1, 0.25, 0, 0.75, 0.5}),
                        Tensor::of<float>({1, 2}, {0, 1}), Tensor::of<float>({1, 2}, {0.25, score})});
}

/// 400×200. Returns `path`.
inline QString saveWidePhoto(const QString& path, Qt::GlobalColor colour = Qt::white)
{
    QImage photo(400, 200, QImage::Format_RGB32);
    photo.fill(colour);
    require(photo.save(path), "the photograph cannot be saved");
    return path;
}

} // namespace tensorstep::test
