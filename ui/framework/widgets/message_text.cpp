// Apart from text.cpp, because jobs need it and are also built without widgets.

#include "core/base/text.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {

QString toMessage(std::string_view message)
{
    return QString::fromStdString(printableLines(message));
}

} // namespace tensorstep::ui
