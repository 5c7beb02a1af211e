#pragma once

#include "core/model/model.h"

#include <QStringList>

namespace tensorstep::ui {

/// A row of resources/operator_descriptions.tsv. A last operand name that ends in "…" repeats, numbered.
struct OperatorDescription {
    QStringList inputs;
    QStringList outputs;
    /// Empty for an operator that the table lacks.
    QString summary;

    QString inputName(int position) const;
    QString outputName(int position) const;
};

OperatorDescription descriptionOf(const Model& model, NodeId id);
const OperatorDescription& descriptionOf(const OperatorCode& code);

} // namespace tensorstep::ui
