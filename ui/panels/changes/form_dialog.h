#pragma once

#include "ui/framework/session/session.h"

class QLineEdit;

namespace tensorstep::ui {

/// Opens a dialog of named controls (see `nameControl`), which closes when the model changes. It stays open, and shows
/// the message, when `accept` throws.
void showForm(Session& session, QWidget* parent, const QString& title, const QString& explanation,
              const QList<QWidget*>& fields, const std::function<void()>& accept);

QLineEdit* makeTextField(const QString& id, const QString& name, const QString& text);
/// For `parseNodeList`. It starts with the selected node, or with the one that writes the selected tensor.
QLineEdit* makeNodesField(const Session& session);

} // namespace tensorstep::ui
