#pragma once

#include "ui/panels/registrations/registration_list.h"

namespace tensorstep::ui {

constexpr auto kLoadPluginCommand = "load-plugin";
constexpr auto kSupplyZerosCommand = "supply-zeros";
constexpr auto kSupplyInputsCommand = "supply-inputs";
constexpr auto kSupplyFilesCommand = "supply-files";

/// The node that the supply commands act on.
struct SupplyTarget {
    NodeId node;
    bool isSupplied = false;
};

/// Rich text about a row, for a DetailsView.
QString registrationDetails(const Model& model, const RegistrationList& list, RegistrationList::Row row,
                            const std::optional<SupplyTarget>& target);

} // namespace tensorstep::ui
