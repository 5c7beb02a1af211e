#include "ui/framework/widgets/image_file.h"

#include "core/base/error.h"
#include "core/platform/atomic_file.h"
#include "ui/framework/widgets/paths.h"

#include <QBuffer>

namespace tensorstep::ui {

void savePng(const QImage& image, const QString& path)
{
    QBuffer encoded;
    require(image.save(&encoded, "PNG"), "cannot write {}: the picture is empty or too large", toPath(path));
    writeFileAtomically(toPath(path), {encoded.data().constData(), static_cast<size_t>(encoded.size())});
}

} // namespace tensorstep::ui
