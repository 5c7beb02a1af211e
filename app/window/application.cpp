#include "app/window/application.h"

#include "core/base/error.h"
#include "ui/framework/theme/icons.h"

#include <array>

namespace tensorstep::app {
std::unique_ptr<QApplication> startApplication(Display display)
{
    const bool available = std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                                               [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
    require(available || display != Display::Required,
            "there is no display for the window. Subcommands and --screenshot need none: see --help");
    if (!available || display == Display::Never) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    // The arguments are ours, so Qt gets none. It keeps these references.
    static int count = 1;
    static std::string name = "tensorstep";
    static std::array<char*, 2> arguments{name.data(), nullptr};
    auto application = std::make_unique<QApplication>(count, arguments.data());
    QApplication::setOrganizationName("tensorstep");
    QApplication::setApplicationName("tensorstep");
    QApplication::setApplicationVersion(TENSORSTEP_VERSION);
    QApplication::setDesktopFileName("tensorstep");
    QApplication::setWindowIcon(ui::icon("tensorstep"));
    return application;
}

} // namespace tensorstep::app
