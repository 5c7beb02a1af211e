#include "ui/framework/widgets/source_text.h"

#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {

QStringList sourceKindTitles()
{
    const auto tr = [](const char* text) { return QObject::tr(text); };
    return {tr("Random"), tr("Zeros"),    tr("Ones"),         tr("File"),      tr("Typed"),
            tr("Stream"), tr("Fed back"), tr("Greedy token"), tr("Positions"), tr("Causal mask")};
}

const InputSource& sourceOf(const InputSources& sources, int tensor)
{
    static const InputSource kRandom;
    const auto found = sources.find(tensor);
    return found != sources.end() ? found->second : kRandom;
}

QString sourceTitle(const InputSource& source)
{
    if (source.kind == InputSource::Kind::File || source.kind == InputSource::Kind::Stream) {
        return toText(source.path.filename().string());
    }
    return sourceKindTitles().value(static_cast<int>(source.kind), QObject::tr("Given"));
}

} // namespace tensorstep::ui
