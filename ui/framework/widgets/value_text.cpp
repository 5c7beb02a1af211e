#include "ui/framework/widgets/value_text.h"

#include "core/debug/value_summary.h"
#include "core/runtime/elements.h"
#include "ui/framework/widgets/text.h"

#include <QObject>
#include <QStringList>

namespace tensorstep::ui {

QString valueDigest(const Tensor& value, const RealMapping& mapping)
{
    constexpr int64_t kListed = 8;
    constexpr int kLongestElement = 60;
    if (value.payload()) {
        return toText(value.payload()->describe());
    }
    if (value.count() == 0) {
        return QObject::tr("empty");
    }
    if (value.count() <= kListed || !isNumeric(value.type())) {
        const Tensor real = mapping.dequantize(value);
        QStringList elements;
        for (int64_t i = 0; i < std::min(value.count(), kListed); ++i) {
            elements << (isFloat(real.type()) ? toText(numberAt(real, i))
                                              : toText(elementText(real, i)).left(kLongestElement));
        }
        return elements.join(", ") + (value.count() > kListed ? ", …" : "");
    }
    const ValueSummary summary = summarize(value, mapping);
    QStringList parts;
    if (summary.min <= summary.max) {
        parts << QObject::tr("%1 to %2").arg(summary.min, 0, 'g', 4).arg(summary.max, 0, 'g', 4);
    }
    if (summary.nonFinite > 0) {
        parts << QObject::tr("%1 not finite").arg(summary.nonFinite);
    }
    return parts.join(", ");
}

} // namespace tensorstep::ui
