#pragma once

#include "core/runtime/numerics.h"

#include <QObject>

namespace tensorstep::ui {

/// The name of numerics in a menu or a list.
inline QString numericsTitle(Numerics numerics)
{
    switch (numerics) {
    case Numerics::Xnnpack: return "XNNPACK";
    case Numerics::Optimized: return QObject::tr("Optimized");
    case Numerics::Tflm: return "TFLite Micro";
    case Numerics::Fp16: return QObject::tr("Half (GPU)");
    case Numerics::Real: return QObject::tr("Real");
    case Numerics::Reference: break;
    }
    return QObject::tr("Reference");
}

} // namespace tensorstep::ui
