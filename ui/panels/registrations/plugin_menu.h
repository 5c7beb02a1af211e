#pragma once

class QMenu;
class QWidget;

namespace tensorstep::ui {

class Session;

/// Asks for a library, and loads it beside those already loaded.
void askForPlugin(QWidget* parent, Session& session);

/// Adds the actions that load, reload and unload plugins, and choose what runs Flex nodes.
void addPluginActions(QWidget* parent, Session& session, QMenu& menu);

} // namespace tensorstep::ui
