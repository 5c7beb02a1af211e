#pragma once

// What the Inputs and Outputs panels share.

#include "core/model/model.h"

#include <QStringList>

class QComboBox;

namespace tensorstep::ui {

/// "t0 image", with the signature's name for it when there is one.
QString portTitle(const Model& model, TensorId id);

/// A choice that shrinks with a narrow dock instead of widening it.
QComboBox* makeNarrowChoice(const QString& id, const QString& name, const QString& tip);
/// Replaces the items unless they are the same, so that an open list stays open.
void setChoices(QComboBox& choice, const QStringList& items, int current);

} // namespace tensorstep::ui
