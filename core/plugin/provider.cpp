#include "core/plugin/provider.h"

#include "core/base/list_text.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/plugin/remote_node.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace tensorstep {
namespace {

using plugin::Library;
using LibraryPtr = std::shared_ptr<Library>;

bool isFile(const Path& path)
{
    std::error_code error;
    return std::filesystem::is_regular_file(path, error);
}

class Plugins {
public:
    Plugins(const std::vector<PluginChoice>& choices, foreign::Patience patience)
    {
        for (const PluginChoice& choice : choices) {
            const LibraryPtr library = load(choice.path, patience);
            if (!choice.op.empty()) {
                chosen_[choice.op] = {library, &library->functionNamed(choice.symbol)};
            } else if (!library->hasFactories()) {
                fail("the plugin {}; name one with LIB:OP=SYMBOL", library->describeFactories());
            }
        }
    }

    std::optional<Registration> offer(const OperatorCode& code) const
    {
        if (const auto chosen = chosen_.find(code.customName); chosen != chosen_.end()) {
            const auto& [library, factory] = chosen->second;
            return registration(code, library, *factory);
        }
        std::string found;
        for (const LibraryPtr& library : libraries_) {
            if (const Symbol* factory = library->factoryFor(code.customName)) {
                return registration(code, library, *factory);
            }
            found += library->describeFactories() + "; ";
        }
        if (found.empty() || stockKindOf(code) != StockKind::Unresolved) {
            return std::nullopt;
        }
        return Resolver::declined(fmt::format("unresolved custom operator {}: no plugin has a function of that name ({}"
                                              "choose one with LIB:OP=SYMBOL)",
                                              quotedName(code.customName), found));
    }

private:
    LibraryPtr load(const Path& path, foreign::Patience patience)
    {
        if (const auto loaded = std::ranges::find(libraries_, path, &Library::path); loaded != libraries_.end()) {
            return *loaded;
        }
        const LibraryPtr& library = libraries_.emplace_back(std::make_shared<Library>(path, patience));
        sessions_[library] = std::make_shared<plugin::Sessions>();
        return library;
    }

    Registration registration(const OperatorCode& code, const LibraryPtr& library, const Symbol& factory) const
    {
        library->check(factory);
        return plugin::remoteRegistration(code, library, factory, sessions_.at(library));
    }

    std::vector<LibraryPtr> libraries_;
    std::map<LibraryPtr, std::shared_ptr<plugin::Sessions>> sessions_;
    std::map<std::string, std::pair<LibraryPtr, const Symbol*>> chosen_;
};

} // namespace

PluginChoice PluginChoice::parse(const std::string& text, const Path& folder)
{
    // Paths, operators and C++ names may all hold colons, so the files decide.
    size_t colon = text.find(':');
    while (colon != std::string::npos && !isFile(folder / text.substr(0, colon))) {
        colon = text.find(':', colon + 1);
    }
    const size_t equals = text.rfind('=');
    if (colon == std::string::npos && equals != std::string::npos && text.find(':') < equals) {
        colon = text.find(':'); // The library is missing, and may be back before it is loaded.
    }
    if (isFile(folder / text) || colon == std::string::npos) {
        return {folder / text};
    }
    require(equals != std::string::npos && equals > colon + 1 && equals + 1 < text.size(),
            "{} is not a plugin: write LIB or LIB:OP=SYMBOL", quotedName(text));
    return {folder / text.substr(0, colon), text.substr(colon + 1, equals - colon - 1), text.substr(equals + 1)};
}

std::string toString(const PluginChoice& choice)
{
    return choice.op.empty() ? choice.path.string() : fmt::format("{}:{}={}", choice.path, choice.op, choice.symbol);
}

std::string toString(const std::vector<PluginChoice>& choices)
{
    return listText(choices, [](const PluginChoice& choice) { return toString(choice); });
}

Resolver::Provider pluginProvider(const std::vector<PluginChoice>& choices, double timeoutSeconds,
                                  const CancelFlag& cancel)
{
    return [plugins = Plugins(choices, {timeoutSeconds, &cancel})](const Model& model, NodeId id) {
        const OperatorCode& code = model.codeOf(id);
        return code.op == Op::Custom ? plugins.offer(code) : std::nullopt;
    };
}

} // namespace tensorstep
