#include "core/runtime/resolver.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace tensorstep {
namespace {

constexpr std::array<std::string_view, 5> kStockCustomOperators{
    "NumericVerify", "Mfcc", "AudioSpectrogram", "TFLite_Detection_PostProcess", "aeq.hadamard_rotation"};

Support nullSupport(NullCause cause, std::string reason)
{
    return {.runner = Runner::None, .cause = cause, .reason = std::move(reason)};
}

/// A builtin whose code or version has no defined meaning must not run, even if a kernel has its name.
std::optional<Support> undefinedBuiltin(const OperatorCode& code)
{
    if (code.op == Op::Custom) {
        return std::nullopt;
    }
    if (!isKnown(code.op)) {
        return nullSupport(NullCause::UnknownBuiltin,
                           fmt::format("unknown builtin code {}: the newest known is {}, so the model is from a newer "
                                       "converter",
                                       static_cast<int>(code.op), kOpCount - 1));
    }
    const VersionRange versions = stockVersions(code.op);
    if (versions.empty()) {
        return nullSupport(
            NullCause::NotInStockRuntime,
            fmt::format("the format defines {}, but the stock runtime has no kernel for it", code.name()));
    }
    if (code.version > versions.max) {
        return nullSupport(NullCause::VersionTooNew, fmt::format("{} version {} is too new: the newest known is {}",
                                                                 code.name(), code.version, versions.max));
    }
    if (code.version < versions.min) {
        return nullSupport(NullCause::NotInStockRuntime, fmt::format("{} has no version {}: the oldest is {}",
                                                                     code.name(), code.version, versions.min));
    }
    return std::nullopt;
}

Support unprovided(const OperatorCode& code, const std::string& declinedBecause)
{
    const auto reason = [&](const std::string& otherwise) {
        return declinedBecause.empty() ? otherwise : declinedBecause;
    };
    if (code.isFlex()) {
        return nullSupport(NullCause::Flex,
                           reason(fmt::format("{} is a Flex operator, which needs TensorFlow's kernels", code.name())));
    }
    if (stockKindOf(code) != StockKind::Unresolved) {
        return nullSupport(NullCause::NotImplemented,
                           reason(fmt::format("the stock runtime has {}, but TensorStep does not", code.name())));
    }
    if (code.customName.empty()) {
        return nullSupport(NullCause::UnresolvedCustom, "unresolved custom operator without a name");
    }
    return nullSupport(NullCause::UnresolvedCustom,
                       reason(fmt::format("unresolved custom operator {}: no kernel or plugin provides it",
                                          quotedName(code.customName))));
}

} // namespace

StockKind stockKindOf(const OperatorCode& code)
{
    if (code.isFlex()) {
        return StockKind::Flex;
    }
    if (code.op == Op::Custom) {
        const bool listed = std::ranges::find(kStockCustomOperators, code.customName) != kStockCustomOperators.end();
        return listed && code.version == 1 ? StockKind::Custom : StockKind::Unresolved;
    }
    return stockVersions(code.op).contains(code.version) ? StockKind::Builtin : StockKind::Unresolved;
}

Registration Resolver::declined(std::string reason)
{
    return {.support = nullSupport(NullCause::NotImplemented, std::move(reason))};
}

Registration Resolver::resolve(const Model& model, NodeId id) const
{
    const OperatorCode& code = model.codeOf(id);
    const auto complete = [&](Registration registration) {
        registration.code = code;
        registration.support.stock = stockKindOf(code);
        return registration;
    };
    if (const std::optional<Support> undefined = undefinedBuiltin(code)) {
        return complete({.support = *undefined});
    }
    std::string declinedBecause;
    for (const Provider& provider : providers_) {
        std::optional<Registration> offer;
        try {
            offer = provider(model, id);
        } catch (const Error& error) {
            offer = declined(error.what());
        }
        if (offer && !offer->support.isNull()) {
            return complete(std::move(*offer));
        }
        if (offer) {
            declinedBecause += (declinedBecause.empty() ? "" : "; ") + offer->support.reason;
        }
    }
    return complete({.support = unprovided(code, declinedBecause)});
}

} // namespace tensorstep
