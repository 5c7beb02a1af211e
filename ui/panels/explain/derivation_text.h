#pragma once

#include "core/analysis/explain/explain.h"

#include <QString>

namespace tensorstep::ui {

/// The command of the link that asks for more terms.
constexpr const char* kMoreTermsCommand = "more";
/// Rich text grows slow beyond this many rows.
constexpr int64_t kMostShownTerms = 1280;

/// For a DetailsView.
QString derivationHtml(const Model& model, const Derivation& derivation);

} // namespace tensorstep::ui
